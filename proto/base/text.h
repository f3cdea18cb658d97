#pragma once

#include <string>
#include <string_view>

namespace paddock {

// Drops bytes that aren't UTF-8, which protobuf refuses in a string field.
std::string ValidUtf8(std::string_view bytes);

// In single quotes, so that a shell reads it back as it is.
std::string ShellQuoted(const std::string& word);

// One line that is safe to print: control characters, which a terminal would obey, are spelled out.
std::string Printable(std::string_view text);

}  // namespace paddock
