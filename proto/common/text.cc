#include "proto/common/text.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <boost/locale/encoding_utf.hpp>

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
    } else if (character < 0x20 || (character >= 0x7f && character < 0xa0)) {
      printable += utf_to_utf<char32_t>(fmt::format("\\x{:02x}", static_cast<int>(character)));
    } else {
      printable += character;
    }
  }
  return utf_to_utf<char>(printable);
}

}  // namespace paddock
