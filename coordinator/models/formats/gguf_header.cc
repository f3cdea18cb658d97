#include "coordinator/models/formats/gguf_header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <string_view>

namespace paddock {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{4} << 20;
// ggml is told of this much beyond the end, so that we see it ask for what a cut file lacks.
constexpr std::uint64_t kSlackBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kTensorCountOffset = 8;

// ggml gives its reasons in its log alone.
std::string& GgmlErrors() {
  thread_local std::string errors;
  return errors;
}

void NoteGgmlLog(ggml_log_level level, const char* text, void* /*unused*/) {
  if (level == GGML_LOG_LEVEL_ERROR) GgmlErrors() += text;
}

// Serves ggml's many small reads from large blocks, which may be requests to a hub.
struct HeaderReader {
  const std::function<std::string(std::uint64_t, std::size_t)>* read;
  std::uint64_t size;
  std::uint64_t block_start = 0;
  std::string block;
  bool hide_tensors = false;
  bool read_past_end = false;
  std::exception_ptr failure;

  std::string_view Bytes(std::uint64_t offset, std::size_t length) {
    if (offset < block_start || offset + length > block_start + block.size()) {
      block_start = offset;
      block =
          (*read)(offset, std::min<std::uint64_t>(std::max(length, kBlockBytes), size - offset));
    }
    return std::string_view(block).substr(offset - block_start, length);
  }

  std::size_t Read(char* output, std::uint64_t offset, std::size_t length) {
    if (offset + length > size) {
      read_past_end = true;
      return 0;
    }
    const std::size_t copied = Bytes(offset, length).copy(output, length);
    if (hide_tensors && offset == kTensorCountOffset) std::fill_n(output, copied, 0);
    return copied;
  }

  static std::size_t Callback(void* self, void* output, std::uint64_t offset, std::size_t length) {
    auto& reader = *static_cast<HeaderReader*>(self);
    try {
      return reader.Read(static_cast<char*>(output), offset, length);
    } catch (...) {
      reader.failure = std::current_exception();
      return 0;
    }
  }

  gguf_context_ptr Parse() {
    static std::once_flag listening;
    std::call_once(listening, ggml_log_set, NoteGgmlLog, nullptr);
    GgmlErrors().clear();
    gguf_context_ptr context(
        gguf_init_from_callback(Callback, this, 0, size + kSlackBytes, {.no_alloc = true}));
    if (failure) std::rethrow_exception(failure);
    return context;
  }
};

// What people most often have in place of the model that they meant to get.
std::string WhatItIsInstead(std::string_view start) {
  if (start.empty()) return ", but is empty; get it again";
  if (start.starts_with("version https://git-lfs")) {
    return ", but a Git LFS pointer to one; run `git lfs pull` in its repository";
  }
  if (const std::string lower = absl::AsciiStrToLower(std::string(start));
      absl::StrContains(lower, "<!doctype html") || absl::StrContains(lower, "<html")) {
    return ", but an HTML page; get it again by its download link, which on the hub has /resolve/ "
           "in place of /blob/";
  }
  return "; get the model as GGUF, or convert it";
}

// ggml keeps a removed type's number, and gives it blocks of no size. Empty for any other error.
std::string WhatWasRemoved(const std::string& errors) {
  static const RE2 kEmptyBlocks(R"( of type (\d+) \((.*)\) has .* block size \(0\))");
  static const RE2 kNamed(R"(TYPE_(\w+) REMOVED, use (\w+))");
  std::string number;
  std::string name;
  if (absl::StrContains(errors, "GGUFv1")) {
    return "is in version 1 of GGUF, which llama.cpp no longer reads; use a newer file";
  }
  if (!RE2::PartialMatch(errors, kEmptyBlocks, &number, &name)) return "";
  std::string type = number;
  std::string successor = "another quantization";
  RE2::PartialMatch(name, kNamed, &type, &successor);
  return fmt::format("has tensors of type {}, which llama.cpp has removed; use {}", type,
                     successor);
}

// Where the last tensor ends in the file.
std::uint64_t EndOfTensors(const gguf_context* header) {
  std::uint64_t end = 0;
  for (std::int64_t tensor = 0; tensor < gguf_get_n_tensors(header); ++tensor) {
    end = std::max<std::uint64_t>(end, gguf_get_data_offset(header) +
                                           gguf_get_tensor_offset(header, tensor) +
                                           gguf_get_tensor_size(header, tensor));
  }
  return end;
}

}  // namespace

GgufHeader ReadGgufHeader(const std::function<std::string(std::uint64_t, std::size_t)>& read,
                          std::uint64_t size) {
  constexpr std::uint64_t kTellingBytes = 512;
  HeaderReader reader = {.read = &read, .size = size};
  if (const std::string_view start = reader.Bytes(0, std::min(size, kTellingBytes));
      !start.starts_with(GGUF_MAGIC)) {
    return {.fault = "is not a GGUF file" + WhatItIsInstead(start)};
  }
  if (gguf_context_ptr context = reader.Parse()) {
    if (const std::uint64_t end = EndOfTensors(context.get()); end > size) {
      return {.fault =
                  fmt::format("is cut short: it has {} of its {} bytes; get it again", size, end)};
    }
    return {.context = std::move(context), .has_tensors = true};
  }
  if (reader.read_past_end) return {.fault = "is cut short within its header; get it again"};
  if (std::string removed = WhatWasRemoved(GgmlErrors()); !removed.empty()) {
    return {.fault = std::move(removed), .ending = v1::ENDING_MODEL_UNSUPPORTED};
  }
  reader.hide_tensors = true;
  return {.context = reader.Parse()};
}

std::int64_t FindKey(const gguf_context* header, const char* name, gguf_type type) {
  const std::int64_t key = gguf_find_key(header, name);
  return key >= 0 && gguf_get_kv_type(header, key) == type ? key : -1;
}

std::string FindText(const gguf_context* header, const char* name) {
  const std::int64_t key = FindKey(header, name, GGUF_TYPE_STRING);
  return key >= 0 ? gguf_get_val_str(header, key) : "";
}

}  // namespace paddock
