#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "paddock/v1/device.pb.h"

namespace paddock::agent {

// FAMILY/MODEL/CHIP-THREADSt/GPUS/MEMORYgb, without MODEL where there is none. Stored results are
// grouped by it, so a change to its spelling splits every lab's classes in two.
std::string ClassKey(std::string_view family, const v1::Hardware& hardware);

// The size that memory was sold as, given what is left after firmware and kernel took theirs.
std::uint32_t SoldMemoryGib(std::uint64_t usable_bytes);

}  // namespace paddock::agent
