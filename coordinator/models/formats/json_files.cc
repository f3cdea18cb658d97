#include "coordinator/models/formats/json_files.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "proto/base/text.h"

namespace paddock {
namespace {

// It is text, or an object that has its text.
std::string TokenIn(const nlohmann::json& config, const char* key) {
  if (!config.contains(key) || config.at(key).is_null()) return "";
  const nlohmann::json& token = config.at(key);
  return (token.is_object() ? token.at("content") : token).get<std::string>();
}

// It is text, or a list of named ones.
std::string TemplateIn(const nlohmann::json& config) {
  if (!config.contains("chat_template")) return "";
  const nlohmann::json& given = config.at("chat_template");
  if (given.is_string()) return given.get<std::string>();
  for (const nlohmann::json& named : given) {
    if (named.at("name") == "default") return named.at("template").get<std::string>();
  }
  return "";
}

}  // namespace

void UseJson(const std::string& name, const std::string& content,
             const std::function<void(const nlohmann::json&)>& use) try {
  const nlohmann::json object = nlohmann::json::parse(content);
  if (!object.is_object()) throw DamagedModel(name + " holds no JSON object");
  use(object);
} catch (const nlohmann::json::exception& error) {
  const std::string_view text = error.what();
  throw DamagedModel(fmt::format("{} is damaged: {}", name,
                                 Printable(ValidUtf8(text.substr(text.find(' ') + 1, 200)))));
}

std::optional<std::string> ReadWhole(const ReadModelBytes& read, const v1::Model& model,
                                     const std::string& name) {
  for (int index = 0; index < model.files_size(); ++index) {
    if (model.files(index).name() != name) continue;
    const std::uint64_t size = model.files(index).size_bytes();
    if (size > kMaxIndexBytes) throw DamagedModel(name + " is over 16 MiB, too large to be read");
    return size == 0 ? "" : read(index, 0, size);
  }
  return std::nullopt;
}

void AddOptionalFiles(const std::vector<std::string>& names, const ModelFolder& folder,
                      std::vector<std::string>& paths) {
  for (const std::string& name : names) {
    if (folder.has(name)) paths.push_back(name);
  }
}

ChatFormat ReadChatFiles(const ReadModelBytes& read, const v1::Model& model) {
  const std::string name = "tokenizer_config.json";
  ChatFormat chat;
  UseJson(name, ReadWhole(read, model, name).value_or("{}"), [&](const nlohmann::json& config) {
    chat = {.source = TemplateIn(config),
            .bos_token = TokenIn(config, "bos_token"),
            .eos_token = TokenIn(config, "eos_token")};
  });
  chat.source = ReadWhole(read, model, "chat_template.jinja").value_or(chat.source);
  return chat;
}

std::optional<ChatFormat> NotingDamage(v1::Model& model,
                                       const std::function<ChatFormat()>& inspect) try {
  return inspect();
} catch (const DamagedModel& damage) {
  model.mutable_problem()->set_ending(v1::ENDING_MODEL_DAMAGED);
  model.mutable_problem()->set_detail(damage.what());
  return std::nullopt;
}

}  // namespace paddock
