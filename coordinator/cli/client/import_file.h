#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace paddock {

// A file to be imported, which can be read in pieces, and again if a call has to be repeated.
class ImportFile {
 public:
  // Throws for one that can't be read.
  explicit ImportFile(std::string path);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string Read(std::uint64_t offset, std::size_t length) const;

 private:
  std::string path_;
  // Of a pipe, which gives it only once.
  std::optional<std::string> content_;
  std::uint64_t size_ = 0;
};

}  // namespace paddock
