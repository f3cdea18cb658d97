#include "agent/base/plist.h"

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace paddock::agent {
namespace {

using PlistRoot = std::unique_ptr<void, decltype(&plist_free)>;

// libplist 2.2 and its later versions have no call in common to free text, and all of them free().
std::string TakeText(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text;
}

void AddValues(plist_t node, const std::string& key, Plist& values) {
  if (PLIST_IS_STRING(node)) {
    values[key] = plist_get_string_ptr(node, nullptr);
  } else if (PLIST_IS_BOOLEAN(node)) {
    values[key] = plist_bool_val_is_true(node) != 0 ? "true" : "false";
  } else if (std::uint64_t number = 0; PLIST_IS_UINT(node)) {
    plist_get_uint_val(node, &number);
    values[key] = std::to_string(static_cast<std::int64_t>(number));
  } else if (PLIST_IS_DICT(node)) {
    plist_dict_iter cursor = nullptr;
    plist_dict_new_iter(node, &cursor);
    const std::unique_ptr<void, decltype(&std::free)> owner(cursor, std::free);
    for (;;) {
      char* name = nullptr;
      plist_t child = nullptr;
      plist_dict_next_item(node, cursor, &name, &child);
      if (child == nullptr) break;
      AddValues(child, (key.empty() ? "" : key + "/") + TakeText(name), values);
    }
  }
}

}  // namespace

Plist ParsePlist(const std::string& output) {
  constexpr std::string_view kEnd = "</plist>";
  const std::size_t start = output.find("<plist");
  const std::size_t end = output.find(kEnd, start);
  if (end == std::string::npos) return {};
  plist_t root = nullptr;
  plist_from_xml(&output[start], end + kEnd.size() - start, &root);
  const PlistRoot owner(root, plist_free);
  Plist values;
  AddValues(root, "", values);
  return values;
}

std::string ValueAt(const Plist& plist, const std::string& key) {
  const auto found = plist.find(key);
  return found == plist.end() ? "" : found->second;
}

plist_t PlistDictionary(const std::vector<std::pair<std::string, plist_t>>& entries) {
  plist_t dictionary = plist_new_dict();
  for (const auto& [key, value] : entries) plist_dict_set_item(dictionary, key.c_str(), value);
  return dictionary;
}

plist_t PlistArray(const std::vector<plist_t>& items) {
  plist_t array = plist_new_array();
  for (plist_t item : items) plist_array_append_item(array, item);
  return array;
}

std::string PlistXml(plist_t root) {
  const PlistRoot owner(root, plist_free);
  char* xml = nullptr;
  std::uint32_t size = 0;
  plist_to_xml(root, &xml, &size);
  return TakeText(xml);
}

}  // namespace paddock::agent
