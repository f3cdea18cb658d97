#include "proto/base/text.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <boost/locale/encoding_utf.hpp>

#include "proto/base/controls.h"

namespace paddock {

using boost::locale::conv::utf_to_utf;

std::string ValidUtf8(std::string_view bytes) { return utf_to_utf<char>(std::string(bytes)); }

std::string ShellQuoted(const std::string& word) {
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

std::string Printable(std::string_view text) {
  std::u32string printable;
  for (const char32_t character : utf_to_utf<char32_t>(std::string(text))) {
    if (character == U'\n' || character == U'\t') {
      printable += U' ';
    } else if (IsControl(character)) {
      const int code = static_cast<int>(character);
      printable += utf_to_utf<char32_t>(code < 0x100 ? fmt::format("\\x{:02x}", code)
                                                     : fmt::format("\\u{:04x}", code));
    } else {
      printable += character;
    }
  }
  return utf_to_utf<char>(printable);
}

}  // namespace paddock
