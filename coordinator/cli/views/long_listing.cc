#include "coordinator/cli/views/long_listing.h"

#include <system_error>

#include "proto/base/files.h"
#include "proto/base/output.h"

namespace paddock {

LongListing::LongListing(Format format, const google::protobuf::Descriptor& type,
                         std::vector<std::string> headings)
    : format_(format), type_(&type), headings_(std::move(headings)), spool_(nullptr, std::fclose) {
  StartOver();
}

void LongListing::StartOver() {
  spool_.reset(std::tmpfile());
  if (!spool_) {
    throw std::system_error(errno, std::generic_category(), "can't make a temporary file");
  }
  listing_.emplace(format_, *type_, headings_, spool_.get());
}

void LongListing::Finish() {
  listing_->Finish();
  std::FILE* spool = spool_.get();
  if (std::fseek(spool, 0, SEEK_SET) != 0) throw std::system_error(errno, std::generic_category());
  std::string chunk(kChunkBytes, '\0');
  while (std::feof(spool) == 0 && std::ferror(spool) == 0) {
    Print({chunk.data(), std::fread(chunk.data(), 1, chunk.size(), spool)});
  }
  if (std::ferror(spool) != 0) throw std::system_error(errno, std::generic_category());
}

}  // namespace paddock
