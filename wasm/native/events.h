#ifndef PADDOCK_WASM_NATIVE_EVENTS_H_
#define PADDOCK_WASM_NATIVE_EVENTS_H_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

namespace paddock::native {

// Tells the agent of a paddock.v1.PageEvent, as one line of protobuf's JSON on standard output.
// `kind` is the event's field.
void Send(const char* kind, const nlohmann::json& value);

// `phase` is a paddock.v1.Phase, by name.
void StartPhase(const char* phase, uint32_t run = 0);

// The last event. `kind` is a paddock.v1.PageFailure.Kind, by name.
void SendFailure(const char* kind, const std::string& message);

}  // namespace paddock::native

#endif  // PADDOCK_WASM_NATIVE_EVENTS_H_
