// What the words of browsers, drivers and engines say of a failure. Text is the weakest evidence.
#pragma once

#include <string>

#include "coordinator/results/causes.h"

namespace paddock {

// The cause that the text names outright, or else cause::kUnknown.
const Cause& CauseNamedIn(const std::string& text);

// As a last resort, also one that a single word hints at.
const Cause& CauseHintedIn(const std::string& text);

// Whether the text has an HTTP status that asking again would not change.
bool TellsOfRefusal(const std::string& text);

}  // namespace paddock
