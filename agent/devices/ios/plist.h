#pragma once

#include <map>
#include <string>

namespace paddock::agent {

// The plain values of an XML property list, by their keys joined with "/", such as
// "IORegistry/Temperature". A boolean is "true" or "false". Arrays are left out.
using Plist = std::map<std::string, std::string>;

// Skips what a tool printed around the list. Empty where there is none, or it is garbled.
Plist ParsePlist(const std::string& output);

// Empty where there is none.
std::string ValueAt(const Plist& plist, const std::string& key);

}  // namespace paddock::agent
