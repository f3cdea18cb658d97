// Text files that users write: UTF-8, or UTF-16 with a byte order mark, as PowerShell's `>` makes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <streambuf>
#include <string>

namespace paddock {

// Such a file as UTF-8 with no mark, a piece at a time. What is not UTF-16 passes unchecked, so
// that its reader can name the line of a bad byte. Reading throws kInvalidArgument, with `name`.
class UserText : public std::streambuf {
 public:
  UserText(std::string name, std::istream& bytes);

 protected:
  int_type underflow() override;

 private:
  std::string Read(std::size_t count);
  std::string ReadUtf16();

  std::string name_;
  std::istream* bytes_;
  // The first two bytes.
  std::string mark_;
  std::string piece_;
};

// It stops soon after `limit`, which is enough to refuse the file.
std::string ReadUpTo(const std::string& name, std::istream& bytes, std::size_t limit);
// Of a file or pipe that the user named.
std::string ReadUpTo(const std::filesystem::path& path, std::size_t limit);

}  // namespace paddock
