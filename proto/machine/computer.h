#pragma once

#include <string>

namespace paddock {

std::string ComputerName();

// PADDOCK_NAME as one line, or else empty. It is for a container, whose host name does not last.
std::string GivenComputerName();

// USER@HOST, with any given name for HOST, as one line of at most 200 bytes.
std::string UserAtComputer();

}  // namespace paddock
