#include "proto/base/controls.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace paddock {

using boost::locale::conv::utf_to_utf;

namespace {

bool IsC0OrC1(char32_t character) {
  return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

}  // namespace

bool IsControl(char32_t character) {
  const auto within = [&](char32_t first, char32_t last) {
    return character >= first && character <= last;
  };
  return IsC0OrC1(character) || character == 0x61c || within(0x200e, 0x200f) ||
         within(0x2028, 0x202e) || within(0x2066, 0x2069);
}

bool IsOneLine(std::string_view text) {
  const std::u32string characters = utf_to_utf<char32_t>(std::string(text));
  return utf_to_utf<char>(characters) == text && std::ranges::none_of(characters, IsC0OrC1);
}

std::string WithControlsEscaped(const std::string& json) {
  if (std::ranges::all_of(json, [](unsigned char byte) { return byte < 0x7f; })) return json;
  std::u32string escaped;
  for (const char32_t character : utf_to_utf<char32_t>(json)) {
    // What JSON leaves of C0 is its own layout.
    if (character >= 0x20 && IsControl(character)) {
      escaped += utf_to_utf<char32_t>(fmt::format("\\u{:04x}", static_cast<int>(character)));
    } else {
      escaped += character;
    }
  }
  return utf_to_utf<char>(escaped);
}

}  // namespace paddock
