// The JSON files that lie beside a model's weights, as Hugging Face's libraries write them.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// Gives the object in `content` to `use`. Throws DamagedModel where it is none, or where `use`
// finds a field missing or of another type.
void UseJson(const std::string& name, const std::string& content,
             const std::function<void(const nlohmann::json&)>& use);

// Absent where the model has no such file. Throws DamagedModel for a very large one.
std::optional<std::string> ReadWhole(const ReadModelBytes& read, const v1::Model& model,
                                     const std::string& name);

// Those of them that the folder has.
void AddOptionalFiles(const std::vector<std::string>& names, const ModelFolder& folder,
                      std::vector<std::string>& paths);

// From chat_template.jinja and tokenizer_config.json. Throws DamagedModel.
ChatFormat ReadChatFiles(const ReadModelBytes& read, const v1::Model& model);

// Gives what `inspect` does, and notes as the model's problem any DamagedModel that it throws.
std::optional<ChatFormat> NotingDamage(v1::Model& model,
                                       const std::function<ChatFormat()>& inspect);

}  // namespace paddock
