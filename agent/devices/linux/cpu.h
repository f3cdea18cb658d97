#pragma once

#include <string>

namespace paddock::agent {

// A name that no other processor has, from the text of /proc/cpuinfo.
std::string ChipName(const std::string& cpuinfo);

// Whether a hypervisor or an emulator made the processor up, so that any may be behind it.
bool IsMadeUpChip(const std::string& cpuinfo);

}  // namespace paddock::agent
