#pragma once

#include <cstdint>

namespace paddock {

// One that nothing listens on now, for a program that must be told its port.
std::uint16_t FreeLoopbackPort();

}  // namespace paddock
