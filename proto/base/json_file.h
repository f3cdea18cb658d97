// Messages kept as files, in protobuf's JSON mapping.
#pragma once

#include <filesystem>
#include <string>

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace paddock {

// Indented, with the .proto file's field names.
std::string ToJson(const google::protobuf::Message& message);

// Fields that this version doesn't know are ignored.
void ReadJsonFile(const std::filesystem::path& path, google::protobuf::Message& message);

// Durable, and readable by its owner alone.
void WriteJsonFile(const std::filesystem::path& path, const google::protobuf::Message& message);

}  // namespace paddock
