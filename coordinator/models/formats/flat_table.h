// Tables of FlatBuffers, read from a file in pages. Its own library needs all of a buffer in
// memory, and a TFLite model is one buffer, weights and all, which may lie on the hub.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// Whatever reads past the file's end throws DamagedModel, as does reading more than a sound file
// could need.
class PagedFile {
 public:
  // Of the model's main file.
  PagedFile(const ReadModelBytes& read, const v1::Model& model)
      : read_(read), name_(model.files(0).name()), size_(model.files(0).size_bytes()) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  [[noreturn]] void RefuseAsGarbled() const;
  void RequireRange(std::uint64_t offset, std::uint64_t length) const;
  std::string Bytes(std::uint64_t offset, std::uint64_t length);
  // Little-endian, of up to eight bytes.
  std::uint64_t Unsigned(std::uint64_t offset, int bytes);

 private:
  const ReadModelBytes& read_;
  std::string name_;
  std::uint64_t size_;
  std::map<std::uint64_t, std::string> pages_;
  std::uint64_t bytes_given_ = 0;
};

// A field goes by its place in the schema. One that is left out reads as zero or empty.
class FlatTable {
 public:
  struct Vector {
    std::uint64_t start = 0;
    std::uint64_t length = 0;
  };

  // The table that the offset at `pointer` leads to. A buffer starts with one, for its root.
  FlatTable(PagedFile& file, std::uint64_t pointer)
      : file_(&file), start_(pointer + file.Unsigned(pointer, 4)) {}

  [[nodiscard]] std::uint64_t Unsigned(int field, int bytes) const;
  [[nodiscard]] std::optional<FlatTable> Table(int field) const;
  [[nodiscard]] Vector VectorOf(int field) const;
  [[nodiscard]] std::string Text(int field) const;
  // Items of a vector, which must have them.
  [[nodiscard]] FlatTable TableAt(int field, std::uint64_t index) const;
  [[nodiscard]] std::uint32_t NumberAt(int field, std::uint64_t index) const;

  template <typename Visit>
  void ForEachTable(int field, const Visit& visit) const {
    const Vector tables = VectorOf(field);
    for (std::uint64_t index = 0; index < tables.length; ++index) {
      visit(FlatTable(*file_, tables.start + (4 * index)));
    }
  }

 private:
  // Zero for a field that is left out.
  [[nodiscard]] std::uint64_t PlaceOf(int field) const;
  [[nodiscard]] std::uint64_t PlaceOfItem(int field, std::uint64_t index) const;

  PagedFile* file_;
  std::uint64_t start_;
};

}  // namespace paddock
