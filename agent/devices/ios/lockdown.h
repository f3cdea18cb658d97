// Which phones are plugged in, and what they are, through libimobiledevice's tools.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

// Runs a tool, within a limit.
using ToolRunner = std::function<ToolResult(const std::vector<std::string>& words)>;

// The UDIDs of all that is on USB. Nothing where the tool failed, which says nothing of them.
std::optional<std::set<std::string>> ListUdids(const ToolRunner& run);

enum class PhoneAccess : std::uint8_t { kOpen, kLocked, kUntrusted, kUnplugged, kSilent };

struct PhoneFacts {
  PhoneAccess access = PhoneAccess::kSilent;
  // One line with the fix, unless it is open.
  std::string advice;
  // Each is empty where it can't be read.
  std::string name;
  // Such as "iPhone14,2".
  std::string product_type;
  std::string system_version;
};

PhoneFacts ReadPhoneFacts(const std::string& udid, const ToolRunner& run);

// "iphone/iphone14-2" for "iPhone14,2". Empty for what is neither an iPhone nor an iPad. Stored
// results are grouped by it, so its spelling must not change.
std::string PhoneClass(const std::string& product_type);

// Lasting, and no clue to the UDID.
std::string PhoneKey(const std::string& udid);

// How the tool ended, fit to be published.
std::string DescribeWithoutUdid(ToolResult result, const std::string& udid);

}  // namespace paddock::agent
