// The jobs that time nothing. Each takes its part of a paddock.v1.PageJob, and sends one event.
#ifndef PADDOCK_WASM_NATIVE_CHECKS_H_
#define PADDOCK_WASM_NATIVE_CHECKS_H_

#include "engine/generator.h"
#include "native/events.h"

namespace paddock::native {

void Force(const nlohmann::json& baseline, engine::Generator& generator);

void CheckQuality(const nlohmann::json& task, const engine::Model& model,
                  engine::Generator& generator);

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_CHECKS_H_
