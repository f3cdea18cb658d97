#include "web/host_file.h"

#include <sys/types.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "engine/model.h"

namespace paddock::web {
namespace {

using emscripten::val;

// A GGUF header is read a few bytes at a time, and runs to megabytes.
constexpr size_t kReadAheadBytes = size_t{256} * 1024;

std::map<std::string, val>& HostFiles() {
  static std::map<std::string, val> files;
  return files;
}

off_t SizeOf(const val& file) { return static_cast<off_t>(file["size"].as<double>()); }

// One open host file.
class Stream {
 public:
  explicit Stream(val file) : file_(std::move(file)), size_(SizeOf(file_)) {}

  ssize_t Read(char* into, size_t length) {
    length = BytesLeft(std::min<size_t>(length, std::numeric_limits<ssize_t>::max()));
    if (length == 0) return 0;
    if (!(length < kReadAheadBytes ? ReadThroughWindow(into, length) : Fetch(into, length))) {
      errno = EIO;
      return -1;
    }
    position_ += static_cast<off_t>(length);
    return static_cast<ssize_t>(length);
  }

  int Seek(off_t* offset, int whence) {
    off_t target = *offset;
    if (whence == SEEK_CUR) target += position_;
    if (whence == SEEK_END) target += size_;
    if (target < 0) {
      errno = EINVAL;
      return -1;
    }
    *offset = position_ = target;
    return 0;
  }

 private:
  size_t BytesLeft(size_t limit) const {
    return static_cast<size_t>(std::clamp<off_t>(size_ - position_, 0, limit));
  }

  bool Fetch(void* into, size_t length) const {
    // As doubles, since an address past 2 GB must not turn negative.
    const auto address = static_cast<double>(reinterpret_cast<uintptr_t>(into));
    return file_
        .call<val>("read", static_cast<double>(position_), static_cast<double>(length), address)
        .await()
        .isTrue();
  }

  bool ReadThroughWindow(char* into, size_t length) {
    const off_t window_end = window_start_ + std::ssize(window_);
    if (position_ < window_start_ || position_ + static_cast<off_t>(length) > window_end) {
      window_start_ = position_;
      window_.resize(BytesLeft(kReadAheadBytes));
      if (!Fetch(window_.data(), window_.size())) {
        window_.clear();
        return false;
      }
    }
    std::copy_n(&window_[static_cast<size_t>(position_ - window_start_)], length, into);
    return true;
  }

  val file_;
  off_t size_;
  off_t position_ = 0;
  off_t window_start_ = 0;
  std::vector<char> window_;
};

FILE* Open(const val& file) {
  const cookie_io_functions_t functions = {
      .read = [](void* stream, char* into,
                 size_t length) { return static_cast<Stream*>(stream)->Read(into, length); },
      .write = nullptr,
      .seek = [](void* stream, off_t* offset,
                 int whence) { return static_cast<Stream*>(stream)->Seek(offset, whence); },
      .close =
          [](void* stream) {
            delete static_cast<Stream*>(stream);
            return 0;
          },
  };
  FILE* opened = fopencookie(new Stream(file), "rb", functions);
  // stdio's own buffer would turn each tensor's read into two requests.
  if (opened != nullptr) static_cast<void>(setvbuf(opened, nullptr, _IONBF, 0));
  return opened;
}

}  // namespace

std::string AddHostFile(const val& file) {
  const auto name = file["name"].as<std::string>();
  // llama.cpp keeps offsets in a size_t, which would wrap around and read the wrong weights.
  if (std::cmp_greater(SizeOf(file), std::numeric_limits<size_t>::max())) {
    throw engine::LoadError(name + " is 4 GiB or more, which 32-bit wasm can't address; " +
                            "split it with llama-gguf-split");
  }
  // Names need not be unique.
  std::string path = name;
  while (HostFiles().contains(path)) path.insert(0, "./");
  HostFiles().emplace(path, file);
  return path;
}

// The linker's --wrap sends every file that llama.cpp opens here.
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" FILE* __wrap_ggml_fopen(const char* path, const char* /*mode*/) {
  const auto found = HostFiles().find(path);
  if (found != HostFiles().end()) return Open(found->second);
  errno = ENOENT;
  return nullptr;
}

}  // namespace paddock::web
