// Rows on standard output, in the format that the user asked for.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "proto/base/output_format.h"
#include "proto/base/text_table.h"

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace paddock {

// Programs get every field of each message, printed as it comes, with the fields of a nested
// message in line with the rest. People get the cells.
class Listing {
 public:
  Listing(Format format, const google::protobuf::Descriptor& type,
          std::vector<std::string> headings = {}, std::FILE* out = stdout);

  // Before the first row: programs are to get just these fields.
  void KeepOnly(std::vector<std::string> fields);
  void Add(const google::protobuf::Message& row, std::vector<std::string> cells = {});
  void Finish();

 private:
  void PrintStart();

  Format format_;
  std::vector<std::string> fields_;
  TextTable table_;
  std::FILE* out_;
  bool started_ = false;
  bool has_all_fields_ = true;
};

// In a format that is not for people.
template <typename Row>
void PrintForPrograms(const std::vector<Row>& rows, Format format) {
  Listing listing(format, *Row::descriptor());
  for (const Row& row : rows) listing.Add(row);
  listing.Finish();
}

}  // namespace paddock
