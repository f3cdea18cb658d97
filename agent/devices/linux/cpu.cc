#include "agent/devices/linux/cpu.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <vector>

#include "agent/base/parse_text.h"
#include "proto/wire/hardware_match.h"

namespace paddock::agent {
namespace {

using Words = std::vector<std::string>;

Words WordsOfName(const std::string& name) {
  std::istringstream text(absl::StrReplaceAll(name, {{"(R)", " "}, {"(TM)", " "}, {"(tm)", " "}}));
  Words words;
  for (std::string word; text >> word;) {
    const std::string lower = absl::AsciiStrToLower(word);
    if (lower != "cpu" && lower != "processor") words.push_back(word);
  }
  return words;
}

// Drops what a model number implies, as in "12th Gen", "16-Core", "@ 2.80GHz" and "with Radeon".
Words WithoutDescription(const Words& words) {
  Words kept;
  for (const std::string& word : words) {
    if (word == "@" || word == "with" || word == "w/") break;
    if (word == "Gen" && kept.size() == 1) {
      kept.clear();
    } else if (!word.ends_with("-Core") && !word.ends_with("-Cores")) {
      kept.push_back(word);
    }
  }
  return kept;
}

bool IsModelNumber(const std::string& word) {
  return !word.ends_with("Hz") && std::ranges::count_if(word, absl::ascii_isdigit) >= 3;
}

// Arm's cores have numbers and no names, and one chip may have several kinds.
std::string ArmChipName(const std::string& cpuinfo) {
  const Words parts = ValuesOf(cpuinfo, "CPU part");
  const std::set<std::string> kinds(parts.begin(), parts.end());
  return absl::StrReplaceAll(
      fmt::format("Arm {} {}", ValueOf(cpuinfo, "CPU implementer"), absl::StrJoin(kinds, " ")),
      {{"0x", ""}});
}

std::string StatedName(const std::string& cpuinfo) {
  Words words = WordsOfName(ValueOf(cpuinfo, "model name"));
  if (const Words brief = WithoutDescription(words); std::ranges::any_of(brief, IsModelNumber)) {
    return absl::StrJoin(brief, " ");
  }
  // Hypervisors give one name, such as "AMD EPYC", to several generations.
  if (words.empty()) words.emplace_back(kUnknownName);
  if (const std::string family = ValueOf(cpuinfo, "cpu family"); !family.empty()) {
    words.push_back(fmt::format("f{}m{}", family, ValueOf(cpuinfo, "model")));
  }
  return absl::StrJoin(words, " ");
}

}  // namespace

std::string ChipName(const std::string& cpuinfo) {
  if (!ValueOf(cpuinfo, "CPU part").empty()) return ArmChipName(cpuinfo);
  const std::string vendor = ValueOf(cpuinfo, "vendor_id");
  if (vendor.empty() || !IsMadeUpChip(cpuinfo)) return StatedName(cpuinfo);
  return fmt::format("{} on {}", StatedName(cpuinfo),
                     absl::StrReplaceAll(vendor, {{"Genuine", ""}, {"Authentic", ""}}));
}

bool IsMadeUpChip(const std::string& cpuinfo) {
  // Of QEMU's models, such as "Common KVM processor", "Intel Xeon Processor (Skylake)",
  // "AMD EPYC-Rome Processor" and "AMD Opteron 63xx class CPU", and of Rosetta's "VirtualApple".
  // Each comes with a made-up family and model too.
  constexpr std::array kMarks = {"QEMU", "KVM", "Virtual", " (", "EPYC-", "EPYC Processor", "xx "};
  const std::string name = absl::StrReplaceAll(ValueOf(cpuinfo, "model name"),
                                               {{"(R)", ""}, {"(TM)", ""}, {"(tm)", ""}});
  // Arm's cores are told by their numbers, which a Mac hides from its guests.
  if (const std::string part = ValueOf(cpuinfo, "CPU part"); !part.empty()) {
    return ParseNumber(part, 16) == 0;
  }
  return std::ranges::any_of(kMarks, [&](auto mark) { return absl::StrContains(name, mark); });
}

}  // namespace paddock::agent
