#include "proto/base/json_file.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include "proto/base/controls.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock {

namespace json = google::protobuf::util;

void ReadJsonFile(const std::filesystem::path& path, google::protobuf::Message& message) {
  json::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (const auto status = json::JsonStringToMessage(ReadFile(path), &message, options);
      !status.ok()) {
    throw Error(ErrorCode::kDataLoss,
                fmt::format("{} is damaged: {}", path.string(), status.ToString()));
  }
}

std::string ToJson(const google::protobuf::Message& message) {
  json::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string text;
  if (const auto status = json::MessageToJsonString(message, &text, options); !status.ok()) {
    throw Error(ErrorCode::kInternal, status.ToString());
  }
  return WithControlsEscaped(text);
}

void WriteJsonFile(const std::filesystem::path& path, const google::protobuf::Message& message) {
  WriteFileDurably(path, ToJson(message));
}

}  // namespace paddock
