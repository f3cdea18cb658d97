#include "coordinator/import/webgpu_bench_machine.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "coordinator/import/class_name.h"
#include "coordinator/import/objects/lenient_object.h"
#include "proto/base/joined.h"

namespace paddock {
namespace {

std::string Or(const std::string& text, const std::string& otherwise) {
  return text.empty() ? otherwise : text;
}

std::string AdapterOf(const LenientObject& record) {
  const auto given = record.Find("gpuAdapterInfo");
  if (!given || given->json.is_string()) return record.Text("gpuAdapterInfo");
  const LenientObject adapter = record.Object("gpuAdapterInfo");
  std::vector<std::string> words;
  for (const char* key : {"vendor", "architecture", "device", "description"}) {
    const std::string word = adapter.Text(key);
    if (!word.empty() && std::ranges::count(words, word) == 0) words.push_back(word);
  }
  if (const auto fallback = adapter.Find("isFallbackAdapter"); fallback && fallback->Flag()) {
    words.emplace_back("(software)");
  }
  return absl::StrJoin(words, " ");
}

std::string FamilyOf(const std::string& platform) {
  if (platform == "darwin") return "mac";
  if (platform == "win32") return "windows";
  return Or(platform, "unknown");
}

// Gives a computer a class of its own, without showing its name. A page that was given no name
// files everyone's records under one slug, so there only one browser on one day is taken for one
// computer.
std::string UnitOf(const LenientObject& record, const LenientObject& facts,
                   const std::string& device) {
  nlohmann::json marks = {device, record.json.value("submittedBy", nlohmann::json())};
  const bool named = facts.Find("hostname") || record.Object("userReported").Find("machineName");
  if (!named && facts.Find("userAgent")) {
    const auto time = record.Find("timestamp");
    const auto day = std::chrono::floor<std::chrono::days>(time ? time->Time() : WallTime());
    marks.push_back(
        {facts.Text("userAgent"), facts.Text("platformVersion"), day.time_since_epoch().count()});
  }
  return UnitPart(marks);
}

}  // namespace

nlohmann::json MergedMachine(const LenientObject& record) {
  const LenientObject own = record.Object("machine");
  nlohmann::json merged = record.Object(kResultFileKey).Object("machine").json;
  for (const char* key : {"hostname", "platform", "arch", "cpus", "totalMemoryGB"}) {
    if (own.Find(key) && merged.contains(key) && merged[key] != own.json[key]) return own.json;
  }
  for (const auto& [key, value] : own.json.items()) {
    if (!value.is_null()) merged[key] = value;
  }
  return merged;
}

WebgpuBenchMachine MachineOf(const LenientObject& record) {
  static const RE2 kHandheld("(iPhone|iPad|Android)");
  static const RE2 kAppleChip(R"(^apple-[am]\d)");
  // As in "RTX 3060" or a PCI id, and not in a family's name, such as "rdna-3".
  static const RE2 kModelNumber(R"(\d{3}|0x)");
  static const RE2 kSoftware(
      R"((?i)swiftshader|llvmpipe|lavapipe|softpipe|software|basic render|\bwarp\b)");
  const nlohmann::json merged = MergedMachine(record);
  const LenientObject facts = {.json = merged, .place = record.place};
  const LenientObject typed = record.Object("userReported");

  WebgpuBenchMachine machine = {.adapter = AdapterOf(record)};
  machine.software_gpu = RE2::PartialMatch(machine.adapter + " " + facts.Text("cpus"), kSoftware);
  RE2::PartialMatch(facts.Text("userAgent"), kHandheld, &machine.handheld);
  absl::AsciiStrToLower(&machine.handheld);
  machine.device = Or(facts.Text("hostname"), typed.Text("machineName"));
  if (machine.device.empty()) {
    machine.device = Or(facts.Text("slug"), "unnamed") +
                     (machine.handheld.empty() ? "" : "-" + machine.handheld);
  }

  // A slug is made of the chip, the memory and the platform.
  const std::string chip = ClassPart(Or(facts.Text("cpus"), facts.Text("slug")));
  const std::string gpu = ClassPart(
      Or(typed.Text("gpuName"), Or(machine.adapter, AdapterOf(record.Object(kResultFileKey)))));
  // There the chip says more of the GPU than any browser does, and each browser says it otherwise.
  const bool one_chip = RE2::PartialMatch(chip, kAppleChip);
  const auto memory = facts.Positive("totalMemoryGB");
  std::vector<std::string> parts = {FamilyOf(ClassPart(facts.Text("platform"))),
                                    Or(chip, "unknown-chip"), ClassPart(facts.Text("arch")),
                                    one_chip || gpu == chip ? "" : Or(gpu, "unknown-gpu"),
                                    memory ? fmt::format("{}gb", *memory) : "unknown-memory"};
  // A page sees no CPU, only the GPU's family, and at most 8 GB.
  machine.vague = !memory || facts.Find("userAgent") ||
                  (!one_chip && (chip.empty() || !RE2::PartialMatch(gpu, kModelNumber)));
  if (machine.vague) parts.push_back(UnitOf(record, facts, machine.device));
  machine.device_class = Joined(parts, "/");
  return machine;
}

}  // namespace paddock
