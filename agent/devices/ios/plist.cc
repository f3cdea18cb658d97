#include "agent/devices/ios/plist.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>
#include <string_view>
#include <utility>
#include <vector>

namespace paddock::agent {

Plist ParsePlist(const std::string& output) {
  namespace tree = boost::property_tree;
  constexpr std::string_view kEnd = "</plist>";
  const std::size_t start = output.find("<plist");
  const std::size_t end = output.find(kEnd, start);
  if (end == std::string::npos) return {};

  tree::ptree document;
  std::vector<std::pair<std::string, const tree::ptree*>> unread;
  try {
    std::istringstream xml(output.substr(start, end + kEnd.size() - start));
    tree::read_xml(xml, document);
    unread.emplace_back("", &document.get_child("plist.dict"));
  } catch (const tree::ptree_error&) {
    return {};
  }

  Plist values;
  while (!unread.empty()) {
    const auto [prefix, dictionary] = std::move(unread.back());
    unread.pop_back();
    std::string key;
    for (const auto& [tag, element] : *dictionary) {
      if (tag == "key") {
        key = prefix + element.data();
      } else if (tag == "dict") {
        unread.emplace_back(key + "/", &element);
      } else if (tag != "array") {
        values[key] = tag == "true" || tag == "false" ? tag : element.data();
      }
    }
  }
  return values;
}

std::string ValueAt(const Plist& plist, const std::string& key) {
  const auto found = plist.find(key);
  return found == plist.end() ? "" : found->second;
}

}  // namespace paddock::agent
