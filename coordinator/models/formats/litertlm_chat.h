#pragma once

#include <optional>
#include <string>

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// From the bytes of LiteRT-LM's LlmMetadata. Absent where they are no protobuf message.
std::optional<ChatFormat> ReadLitertlmChat(const std::string& metadata);

}  // namespace paddock
