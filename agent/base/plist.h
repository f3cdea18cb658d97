// Apple's property lists in XML, by libplist.
#pragma once

#include <plist/plist.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace paddock::agent {

// A list's strings, integers and booleans, by their keys joined with "/", such as
// "IORegistry/Temperature". A boolean is "true" or "false". Arrays are left out.
using Plist = std::map<std::string, std::string>;

// Skips what a tool printed around the list. Empty where there is none, or it is garbled.
Plist ParsePlist(const std::string& output);

// Empty where there is none.
std::string ValueAt(const Plist& plist, const std::string& key);

// For writing. Each takes over the nodes that it is given, which are libplist's own or these.
inline plist_t PlistString(const std::string& text) { return plist_new_string(text.c_str()); }
plist_t PlistDictionary(const std::vector<std::pair<std::string, plist_t>>& entries);
plist_t PlistArray(const std::vector<plist_t>& items);
std::string PlistXml(plist_t root);

}  // namespace paddock::agent
