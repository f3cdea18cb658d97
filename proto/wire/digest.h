#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace paddock {

class Sha256 {
 public:
  Sha256();
  void Add(std::string_view bytes);
  // `step` is called before each piece is read, here and below.
  void AddFile(const std::filesystem::path& path, const std::function<void()>& step = [] {});
  // Call once.
  std::string FinishHex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256Hex(std::string_view bytes);
std::string FileSha256Hex(
    const std::filesystem::path& path, const std::function<void()>& step = [] {});

// Whether `text` is exactly this many lower-case hex digits, and so safe as a file name.
bool IsHex(std::string_view text, std::size_t digits);
inline bool IsSha256Hex(std::string_view text) { return IsHex(text, 64); }

}  // namespace paddock
