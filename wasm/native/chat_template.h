#ifndef PADDOCK_WASM_NATIVE_CHAT_TEMPLATE_H_
#define PADDOCK_WASM_NATIVE_CHAT_TEMPLATE_H_

#include <string>

#include "engine/model.h"

namespace paddock::native {

// The text to tokenize for a user's message, as harness/src/model/chat-template.ts gives it to the
// engines in a browser. Throws engine::LoadError if the template fails.
std::string ApplyChatTemplate(const engine::Model& model, const std::string& message);

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_CHAT_TEMPLATE_H_
