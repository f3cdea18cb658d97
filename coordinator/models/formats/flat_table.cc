#include "coordinator/models/formats/flat_table.h"

#include <algorithm>
#include <ranges>

namespace paddock {
namespace {

constexpr std::uint64_t kPageBytes = std::uint64_t{1} << 18;
// Tables may share their parts, so a small file can describe endless work.
constexpr std::uint64_t kMostBytesGiven = std::uint64_t{1} << 28;
constexpr std::size_t kMostPages = 2048;

}  // namespace

void PagedFile::RefuseAsGarbled() const { throw DamagedModel(name_ + " is garbled"); }

void PagedFile::RequireRange(std::uint64_t offset, std::uint64_t length) const {
  if (offset > size_ || length > size_ - offset) {
    throw DamagedModel(name_ + " is cut short, or is garbled");
  }
}

std::string PagedFile::Bytes(std::uint64_t offset, std::uint64_t length) {
  RequireRange(offset, length);
  bytes_given_ += length;
  if (length > kMaxIndexBytes || bytes_given_ > kMostBytesGiven) RefuseAsGarbled();
  std::string bytes;
  while (bytes.size() < length) {
    const std::uint64_t at = offset + bytes.size();
    const std::uint64_t start = at - (at % kPageBytes);
    if (!pages_.contains(start)) {
      if (pages_.size() == kMostPages) pages_.clear();
      pages_[start] = read_(0, start, std::min(kPageBytes, size_ - start));
    }
    const std::string& page = pages_.at(start);
    if (page.size() <= at - start) throw DamagedModel(name_ + " is cut short");
    bytes.append(page, at - start, length - bytes.size());
  }
  return bytes;
}

std::uint64_t PagedFile::Unsigned(std::uint64_t offset, int bytes) {
  const std::string digits = Bytes(offset, bytes);
  std::uint64_t number = 0;
  for (const char digit : std::views::reverse(digits)) {
    number = (number << 8) | static_cast<std::uint8_t>(digit);
  }
  return number;
}

std::uint64_t FlatTable::PlaceOf(int field) const {
  const std::uint64_t fields = start_ - static_cast<std::int32_t>(file_->Unsigned(start_, 4));
  const std::uint64_t entry = 4 + (2 * field);
  if (entry >= file_->Unsigned(fields, 2)) return 0;
  const std::uint64_t offset = file_->Unsigned(fields + entry, 2);
  return offset == 0 ? 0 : start_ + offset;
}

std::uint64_t FlatTable::Unsigned(int field, int bytes) const {
  const std::uint64_t place = PlaceOf(field);
  return place == 0 ? 0 : file_->Unsigned(place, bytes);
}

std::optional<FlatTable> FlatTable::Table(int field) const {
  const std::uint64_t place = PlaceOf(field);
  return place == 0 ? std::nullopt : std::optional(FlatTable(*file_, place));
}

FlatTable::Vector FlatTable::VectorOf(int field) const {
  const std::uint64_t place = PlaceOf(field);
  if (place == 0) return {};
  const std::uint64_t vector = place + file_->Unsigned(place, 4);
  const Vector found = {.start = vector + 4, .length = file_->Unsigned(vector, 4)};
  file_->RequireRange(found.start, found.length);
  return found;
}

std::string FlatTable::Text(int field) const {
  const Vector text = VectorOf(field);
  return file_->Bytes(text.start, text.length);
}

std::uint64_t FlatTable::PlaceOfItem(int field, std::uint64_t index) const {
  const Vector items = VectorOf(field);
  if (index >= items.length) file_->RefuseAsGarbled();
  return items.start + (4 * index);
}

FlatTable FlatTable::TableAt(int field, std::uint64_t index) const {
  return {*file_, PlaceOfItem(field, index)};
}

std::uint32_t FlatTable::NumberAt(int field, std::uint64_t index) const {
  return file_->Unsigned(PlaceOfItem(field, index), 4);
}

}  // namespace paddock
