// Which names are known to say nothing of a person or a place.
#pragma once

#include <string>
#include <vector>

namespace paddock {

// Its runs of letters and digits, in lower case.
std::vector<std::string> WordsOf(const std::string& text);

// Whether it is words and version numbers with plain signs between, as no absolute path, address,
// domain or file name is. Four short numbers in a row may be an address.
bool IsPlainLabel(const std::string& text);

// Whether it is a word of the trade: for hardware, browsers, engines, models or Paddock's own.
bool IsTradeWord(const std::string& word);

// Such as "b7100", "v2", "8078" or a commit's first digits, or a model's size, such as "135m".
bool IsVersionWord(const std::string& word);

// Whether it is a word in the name of one of ggml's operations.
bool IsOperationWord(const std::string& word);

// Such as "4090", "m3", "7950x" or "64gb". A host's name can look the same, as "ws42" does.
bool IsModelNumber(const std::string& word);

}  // namespace paddock
