#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/cli/views/listing.h"
#include "proto/base/output_format.h"

namespace paddock {

// A listing whose rows wait in a file: there may be millions, and a pager must not keep the lab
// from others.
class LongListing {
 public:
  LongListing(Format format, const google::protobuf::Descriptor& type,
              std::vector<std::string> headings);

  // Forgets the rows so far.
  void StartOver();
  void Add(const google::protobuf::Message& row, std::vector<std::string> cells) {
    listing_->Add(row, std::move(cells));
  }
  void Finish();

 private:
  Format format_;
  const google::protobuf::Descriptor* type_;
  std::vector<std::string> headings_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
  std::optional<Listing> listing_;
};

}  // namespace paddock
