#include "agent/runtimes/named_browsers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>
#include <set>

#include "proto/base/text.h"
#include "proto/wire/browser_names.h"

namespace paddock::agent {
namespace {

constexpr std::string_view kSettingStart = "PADDOCK_BROWSER_";
constexpr std::string_view kFlagsEnd = "_FLAGS";

// With caches elsewhere than in the arm's own folder, a first run would not be one.
constexpr auto kProfileFlags =
    std::to_array<std::string_view>({"user-data-dir", "disk-cache-dir", "profile", "P"});

[[noreturn]] void RefuseSetting(const std::string& setting, const std::string& problem) {
  throw Error(ErrorCode::kFailedPrecondition, ValidUtf8(fmt::format("{}: {}", setting, problem)));
}

std::string NameOfFlag(const std::string& flag) { return flag.substr(0, flag.find('=')); }

std::vector<std::string> ReadFlags(const std::string& setting, const Environment& environment) {
  const auto set = environment.find(setting);
  if (set == environment.end()) return {};
  const boost::tokenizer words(set->second,
                               boost::escaped_list_separator<char>("", " \t\r\n", "\"'"));
  std::vector<std::string> flags(words.begin(), words.end());
  std::erase(flags, "");
  for (const std::string& flag : flags) {
    const std::string name = NameOfFlag(flag);
    const std::size_t dashes = name.find_first_not_of('-');
    // The browser would open it as a page.
    if (dashes == 0 || dashes == std::string::npos || ValidUtf8(flag) != flag) {
      RefuseSetting(setting, fmt::format("\"{}\" is no flag; write each as --NAME=VALUE", flag));
    }
    if (std::ranges::count(kProfileFlags, name.substr(dashes)) > 0) {
      RefuseSetting(setting, fmt::format("remove {}, as each arm has a profile of its own", name));
    }
  }
  return flags;
}

// Without kFlagsEnd.
std::set<std::string> SettingsIn(const Environment& environment) {
  std::set<std::string> settings;
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(kSettingStart) || value.empty()) continue;
    settings.insert(
        name.substr(0, name.size() - (name.ends_with(kFlagsEnd) ? kFlagsEnd.size() : 0)));
  }
  return settings;
}

}  // namespace

std::vector<KnownBrowser> WithNamedBrowsers(std::vector<KnownBrowser> known,
                                            const Environment& environment) {
  for (const std::string& setting : SettingsIn(environment)) {
    const std::string name = absl::StrReplaceAll(
        absl::AsciiStrToLower(setting.substr(std::min(kSettingStart.size(), setting.size()))),
        {{"_", "-"}});
    const auto kind = std::ranges::find(known, KindOfNamedBrowser(name), &KnownBrowser::name);
    if (kind == known.end()) {
      RefuseSetting(setting,
                    "a browser's name is CHROMIUM, CHROME or FIREFOX and then a label, as in "
                    "PADDOCK_BROWSER_CHROME_CANARY");
    }
    KnownBrowser named = *kind;
    named.name = name;
    // Otherwise it is the usual program, with other flags.
    if (environment.contains(setting)) named.setting = setting;
    named.flags = ReadFlags(setting + std::string(kFlagsEnd), environment);
    known.push_back(std::move(named));
  }
  return known;
}

void AddOwnFlags(const std::vector<std::string>& flags, std::vector<std::string>& arguments) {
  for (const std::string& flag : flags) {
    const std::string name = NameOfFlag(flag);
    const auto same = std::ranges::find(arguments, name, NameOfFlag);
    // Chromium heeds only the last of a kind.
    if (same != arguments.end() && name.ends_with("-features") && flag != name && *same != name) {
      *same += "," + flag.substr(name.size() + 1);
    } else {
      arguments.push_back(flag);
    }
  }
}

}  // namespace paddock::agent
