#include "coordinator/import/objects/file_objects.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <istream>

#include "coordinator/import/objects/csv_objects.h"
#include "coordinator/import/objects/json_objects.h"
#include "proto/base/text.h"
#include "proto/base/user_file.h"

namespace paddock {
namespace {

std::istream& Rewound(std::istream& content) {
  content.clear();
  return content.seekg(0);
}

bool IsJson(UserText text) {
  int first = text.sgetc();
  while (first != EOF && absl::ascii_isspace(first)) first = text.snextc();
  return first == '{' || first == '[' || first == EOF;
}

}  // namespace

void RefuseLargeRecord(const Place& place) {
  place.Refuse("the record that starts here is over 4 MiB, the most that one may be");
}

void RefuseFormat(const Place& place, std::string_view line) {
  if (line.starts_with("PK\3\4")) {
    place.Refuse("this is a workbook or a zip file; save the sheet as CSV UTF-8, or unpack it");
  }
  if (line.find('\0') != std::string_view::npos) {
    place.Refuse("this is not UTF-8, nor UTF-16 with a byte order mark; save the file as UTF-8");
  }
  place.Refuse(fmt::format(
      "this is not a run record, nor a header of their fields: `{}`; import takes JSON Lines, a "
      "JSON array or CSV, as `paddock runs` and llama-bench write them to standard output, or a "
      "result file of webgpu-bench",
      Printable(line.substr(0, std::min<std::size_t>(60, line.find_first_of("\r\n"))))));
}

std::optional<Place> ReadFileObjects(const std::string& name, std::istream& content,
                                     const ObjectVisitor& visit) {
  const bool is_json = IsJson(UserText(name, Rewound(content)));
  UserText text(name, Rewound(content));
  if (is_json) return ReadJsonObjects(name, text, visit);
  ReadCsvObjects(name, text, visit.object);
  return std::nullopt;
}

}  // namespace paddock
