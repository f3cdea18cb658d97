#include "agent/devices/ios/lockdown.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <sstream>

#include "agent/base/plist.h"
#include "agent/runtimes/webdriver/safari_faults.h"
#include "proto/base/text.h"
#include "proto/wire/digest.h"

namespace paddock::agent {
namespace {

constexpr std::size_t kMaxNameBytes = 60;

// 40 hex digits, or 8 and 16 with a hyphen between.
bool IsUdid(const std::string& text) {
  const auto digits = std::ranges::count_if(text, absl::ascii_isxdigit);
  return (text.size() == 40 && digits == 40) ||
         (text.size() == 25 && digits == 24 && text[8] == '-');
}

// Empty unless it is two or more numbers with `separator` between.
std::string OnlyNumbers(const std::string& text, char separator) {
  const auto fits = [&](char letter) { return absl::ascii_isdigit(letter) || letter == separator; };
  const bool sound = text.size() <= 16 && std::ranges::all_of(text, fits) &&
                     text.find(separator) != std::string::npos && !text.starts_with(separator) &&
                     !text.ends_with(separator);
  return sound ? text : "";
}

PhoneFacts FactsIn(const Plist& values) {
  const std::string type = ValueAt(values, "ProductType");
  const std::string numbers(std::ranges::find_if_not(type, absl::ascii_isalpha), type.end());
  return {.name = ValidUtf8(ValueAt(values, "DeviceName").substr(0, kMaxNameBytes)),
          .product_type = OnlyNumbers(numbers, ',').empty() ? "" : type,
          .system_version = OnlyNumbers(ValueAt(values, "ProductVersion"), '.')};
}

// The numbers are lockdownd's errors.
PhoneAccess AccessAfter(const ToolResult& failure) {
  const auto says = [&](const char* words) { return absl::StrContains(failure.output, words); };
  if (says("ERROR: Device ") && says(" not found")) return PhoneAccess::kUnplugged;
  if (says("(-17)")) return PhoneAccess::kLocked;
  if (says("(-18)") || says("(-19)") || says("(-21)")) return PhoneAccess::kUntrusted;
  return PhoneAccess::kSilent;
}

std::string AdviceFor(PhoneAccess access, const std::string& tool_ending) {
  switch (access) {
    case PhoneAccess::kOpen:
      return "";
    case PhoneAccess::kLocked:
      return kUnlockAdvice;
    case PhoneAccess::kUntrusted:
      return "it does not trust this computer; unlock it, plug it in again, and tap Trust";
    case PhoneAccess::kUnplugged:
      return "it is unplugged; plug it in";
    default:
      return "it does not say what it is; unlock it, and plug it in again (ideviceinfo " +
             tool_ending + ")";
  }
}

}  // namespace

std::optional<std::set<std::string>> ListUdids(const ToolRunner& run) {
  const ToolResult result = run({"idevice_id", "-l"});
  if (!result.succeeded()) return std::nullopt;
  std::set<std::string> udids;
  std::istringstream words(result.output);
  for (std::string word; words >> word;) {
    if (IsUdid(word)) udids.insert(word);
  }
  return udids;
}

PhoneFacts ReadPhoneFacts(const std::string& udid, const ToolRunner& run) {
  const ToolResult result = run({"ideviceinfo", "-u", udid, "-x"});
  const Plist values = ParsePlist(result.output);
  PhoneFacts facts = FactsIn(values);
  if (result.succeeded() && !facts.product_type.empty() && !facts.system_version.empty()) {
    // Despite its name, this key tells whether it is locked now.
    const bool locked = ValueAt(values, "PasswordProtected") == "true";
    facts.access = locked ? PhoneAccess::kLocked : PhoneAccess::kOpen;
  } else {
    const PhoneAccess access = AccessAfter(result);
    if (access == PhoneAccess::kLocked || access == PhoneAccess::kUntrusted) {
      // This much it tells anyone.
      facts = FactsIn(ParsePlist(run({"ideviceinfo", "-u", udid, "-s", "-x"}).output));
    }
    facts.access = access;
  }
  facts.advice = AdviceFor(facts.access, DescribeWithoutUdid(result, udid));
  return facts;
}

std::string PhoneClass(const std::string& product_type) {
  if (!product_type.starts_with("iPhone") && !product_type.starts_with("iPad")) return "";
  return "iphone/" + absl::StrReplaceAll(absl::AsciiStrToLower(product_type), {{",", "-"}});
}

std::string PhoneKey(const std::string& udid) {
  return "iphone-" + Sha256Hex(absl::AsciiStrToLower(udid)).substr(0, 12);
}

std::string DescribeWithoutUdid(ToolResult result, const std::string& udid) {
  absl::StrReplaceAll({{udid, "UDID"}}, &result.output);
  return result.Describe();
}

}  // namespace paddock::agent
