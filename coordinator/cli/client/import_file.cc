#include "coordinator/cli/client/import_file.h"

#include <utility>

#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/base/user_file.h"
#include "proto/wire/import_limit.h"

namespace paddock {

ImportFile::ImportFile(std::string path) : path_(std::move(path)) {
  if (std::error_code unknown; std::filesystem::is_regular_file(path_, unknown)) {
    size_ = File::OpenToRead(path_).Size();
  } else {
    size_ = content_.emplace(ReadUpTo(path_, kMaxImportBytes)).size();
  }
}

std::string ImportFile::name() const { return ValidUtf8(path_); }

std::string ImportFile::Read(std::uint64_t offset, std::size_t length) const {
  return content_ ? content_->substr(offset, length) : File::OpenToRead(path_).Read(offset, length);
}

}  // namespace paddock
