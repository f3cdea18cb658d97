#include "coordinator/models/formats/litertlm_chat.h"

#include <fmt/core.h>
#include <google/protobuf/unknown_field_set.h>

#include <nlohmann/json.hpp>

#include "proto/base/text.h"

namespace paddock {
namespace {

// The numbers of fields in its llm_metadata.proto.
namespace llm {
constexpr int kStartToken = 1, kAffixes = 3, kJinja = 7;
constexpr int kTokenText = 2;
constexpr int kUser = 1, kModel = 2, kSystem = 3;
constexpr int kPrefix = 1, kSuffix = 2;
}  // namespace llm

// The text or message with that number, or else nothing.
std::string FieldIn(const std::string& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(message)) return "";
  for (int index = 0; index < fields.field_count(); ++index) {
    const google::protobuf::UnknownField& field = fields.field(index);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      return std::string(field.length_delimited());
    }
  }
  return "";
}

// Older files have only the text that goes before and after each role's message.
std::string TemplateOfAffixes(const std::string& affixes) {
  const auto write = [&](int role, int side) {
    const nlohmann::json text = ValidUtf8(FieldIn(FieldIn(affixes, role), side));
    return "{{ " + text.dump() + " }}";
  };
  const auto turn = [&](const char* name, int role) {
    return fmt::format("{{% if m.role == '{}' %}}{}{{{{ m.content }}}}{}{{% endif %}}", name,
                       write(role, llm::kPrefix), write(role, llm::kSuffix));
  };
  return "{% for m in messages %}" + turn("system", llm::kSystem) + turn("user", llm::kUser) +
         turn("assistant", llm::kModel) + "{% endfor %}" + write(llm::kModel, llm::kPrefix);
}

}  // namespace

std::optional<ChatFormat> ReadLitertlmChat(const std::string& metadata) {
  if (!google::protobuf::UnknownFieldSet().ParseFromString(metadata)) return std::nullopt;
  // A start token that is given by its id stays out of the text, and the engine adds it.
  ChatFormat chat = {.source = FieldIn(metadata, llm::kJinja),
                     .bos_token = FieldIn(FieldIn(metadata, llm::kStartToken), llm::kTokenText)};
  const std::string affixes = FieldIn(metadata, llm::kAffixes);
  if (chat.source.empty() && !affixes.empty()) chat.source = TemplateOfAffixes(affixes);
  return chat;
}

}  // namespace paddock
