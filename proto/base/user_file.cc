#include "proto/base/user_file.h"

#include <fmt/core.h>

#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "proto/base/error.h"

namespace paddock {
namespace {

namespace conv = boost::locale::conv;

constexpr std::size_t kPieceBytes = 65'536;
constexpr std::string_view kLittleEndian = "\xFF\xFE";
constexpr std::string_view kBigEndian = "\xFE\xFF";

[[noreturn]] void RefuseToRead(const std::string& name, const std::string& reason) {
  throw Error(ErrorCode::kInvalidArgument, fmt::format("can't read {}: {}", name, reason));
}

}  // namespace

UserText::UserText(std::string name, std::istream& bytes)
    : name_(std::move(name)), bytes_(&bytes), mark_(Read(2)) {
  if (mark_ == kLittleEndian || mark_ == kBigEndian) return;
  piece_ = mark_ + Read(1);
  if (piece_ == "\uFEFF") piece_.clear();
  setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
}

UserText::int_type UserText::underflow() {
  piece_ = mark_ == kLittleEndian || mark_ == kBigEndian ? ReadUtf16() : Read(kPieceBytes);
  setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
  return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
}

std::string UserText::Read(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(bytes_->read(bytes.data(), std::ssize(bytes)).gcount());
  if (bytes_->bad()) RefuseToRead(name_, std::generic_category().message(errno));
  return bytes;
}

std::string UserText::ReadUtf16() try {
  const std::size_t high = mark_ == kLittleEndian ? 1 : 0;
  std::u16string units;
  const auto append = [&](const std::string& bytes) {
    if (bytes.size() % 2 != 0) throw conv::conversion_error();
    for (std::size_t at = 0; at < bytes.size(); at += 2) {
      units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + high]) << 8 |
                                     static_cast<unsigned char>(bytes[at + 1 - high]));
    }
  };
  append(Read(kPieceBytes));
  // A piece must not end between the halves of a pair.
  if (!units.empty() &&
      boost::locale::utf::utf_traits<char16_t>::is_first_surrogate(units.back())) {
    append(Read(2));
  }
  return conv::utf_to_utf<char>(units, conv::stop);
} catch (const conv::conversion_error&) {
  RefuseToRead(name_,
               "it starts as UTF-16, and is cut short or goes on in another encoding; save it as "
               "UTF-8");
}

std::string ReadUpTo(const std::string& name, std::istream& bytes, std::size_t limit) {
  UserText text(name, bytes);
  std::string content;
  for (std::string piece(kPieceBytes, '\0'); content.size() <= limit;) {
    const std::streamsize count = text.sgetn(piece.data(), std::ssize(piece));
    content.append(piece, 0, count);
    if (count < std::ssize(piece)) break;
  }
  return content;
}

std::string ReadUpTo(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream.is_open()) RefuseToRead(path.string(), std::generic_category().message(errno));
  return ReadUpTo(path.string(), stream, limit);
}

}  // namespace paddock
