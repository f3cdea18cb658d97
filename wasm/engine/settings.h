// The settings that every version of llama.cpp is run with. Its defaults change between versions,
// and a comparison of two must not depend on that.
#ifndef PADDOCK_WASM_ENGINE_SETTINGS_H_
#define PADDOCK_WASM_ENGINE_SETTINGS_H_

#include "engine/options.h"
#include "llama.h"

namespace paddock::engine {

llama_model_params ModelSettings();
llama_context_params ContextSettings(const Options& options);

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_SETTINGS_H_
