#include "coordinator/web/redaction.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <re2/re2.h>

#include <algorithm>
#include <string_view>

#include "proto/common/digest.h"

namespace paddock {
namespace {

using google::protobuf::FieldDescriptor;

enum class Kind : std::uint8_t { kText, kFixedWord, kOwnText, kLog, kDevice, kName, kClass };

// A field that is not listed is taken for text, so a new one is safe.
Kind KindOf(const std::string& field) {
  static const auto kKinds = [] {
    std::unordered_map<std::string, Kind> kinds = {{"device_class", Kind::kClass},
                                                   {"advice", Kind::kOwnText}};
    for (const char* name :
         {"backend",     "browser",      "browser_version", "build_type",     "engine_version",
          "error_cause", "error_causes", "error_category",  "error_fault",    "error_phase",
          "flags",       "format",       "metric",          "quant",          "regime",
          "state",       "status",       "verdict",         "agreement",      "check",
          "charging",    "low_power",    "thermal",         "paddock_version"}) {
      kinds[name] = Kind::kFixedWord;
    }
    for (const char* name : {"console", "browser_log", "campaign_key"}) kinds[name] = Kind::kLog;
    for (const char* name : {"device", "baseline_device"}) kinds[name] = Kind::kDevice;
    for (const char* name : {"arm", "baseline", "campaign", "model", "name", "workload"}) {
      kinds[name] = Kind::kName;
    }
    return kinds;
  }();
  const auto kind = kKinds.find(field);
  return kind == kKinds.end() ? Kind::kText : kind->second;
}

// Each pattern has a group for what comes before, which stays. They err on the side of hiding.
std::string WithoutAddresses(std::string text) {
  static const RE2 kUrl(R"(()(?i:\b[a-z][a-z0-9+.-]*://)[^\s"<>]*[^\s"<>.,;:)'])");
  static const RE2 kFileScheme(R"((?i)\bfile://(/))");
  // A path may have spaces, so it runs to the end of its clause.
  static const RE2 kPath(
      R"((^|[\s"'`(\[{>|“‘«=,:;@])(?:(?:/[^\s"/][^\n"/<]{0,64}|~[\w.-]*|\.\.?|/)/|[A-Za-z]:[\\/]|\\\\))"
      R"([^\s"](?:[^\n":;]|[:;]\S)*)");
  static const RE2 kMail(R"(()\b[\w.+-]+@[A-Za-z][\w-]*(?:\.[\w-]+)+)");
  static const RE2 kNumeric(
      R"(()(?i:\b(?:\d{1,3}\.){3}\d{1,3}\b(?::\d+)?|\b(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}\b|)"
      R"(\b(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|)"
      R"((?:\b[0-9a-f]{1,4}(?::[0-9a-f]{1,4})*|\B)::[0-9a-f]{1,4}(?::[0-9a-f]{1,4})*\b))");
  // Not any ending, or file names such as llama.cpp would go too.
  static const RE2 kHost(
      R"(()\b(?:[A-Za-z0-9-]+\.)+(?:local|localdomain|lan|home|internal|intranet|corp|arpa|box|)"
      R"(example|test|com|net|org|edu|gov|dev|app|cloud|[abd-il-oqu-z][a-z]|c[ahnoz]|jp|kr|p[lt]|)"
      R"(r[ou]|s[eg]|t[rw])\b(?::\d+)?)");
  static const RE2 kHostAndPort(R"((^|[\s"'(@])[A-Za-z][\w-]*:\d{2,5}\b)");
  // After an @, 40 digits are a commit.
  static const RE2 kSerial(R"((^|[^@\w])(?i:[0-9a-f]{8}-[0-9a-f]{16}|[0-9a-f]{40}|)"
                           R"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b)");
  RE2::GlobalReplace(&text, kFileScheme, R"(\1)");
  RE2::GlobalReplace(&text, kUrl, R"(\1[address])");
  RE2::GlobalReplace(&text, kPath, R"(\1[path])");
  for (const RE2* pattern : {&kMail, &kNumeric, &kHost, &kHostAndPort}) {
    RE2::GlobalReplace(&text, *pattern, R"(\1[address])");
  }
  RE2::GlobalReplace(&text, kSerial, R"(\1[serial])");
  return text;
}

// Not for names, where chromium/llama.cpp is no path.
std::string WithoutRelativeFolders(std::string text) {
  static const RE2 kFolders(
      R"((^|[\s"'`(\[{>|“‘«=,])(?:[\pL\pN_.+-]+[/\\])+([\pL\pN_.+-]+\.[a-z]\w{0,10}\b))");
  RE2::GlobalReplace(&text, kFolders, R"(\1[path]/\2)");
  return text;
}

// An imported record may have anything where the lab has a fixed word.
bool IsPlainWord(const std::string& text) {
  static const RE2 kPlain(R"([\w.+ -]*)");
  return RE2::FullMatch(text, kPlain);
}

// A name such as "7", or the "mac" of Mac.lan, would be found all over, and tells nothing.
bool IsTelling(const std::string& lower) {
  static const std::set<std::string_view> kEverybodys = {
      "android", "apple", "chrome", "chromium", "cpu", "device", "firefox", "gpu",    "ipad",
      "iphone",  "lab",   "linux",  "llama",    "mac", "model",  "safari",  "webgpu", "windows"};
  return lower.size() > 1 && !std::ranges::all_of(lower, absl::ascii_isdigit) &&
         !kEverybodys.contains(lower);
}

}  // namespace

Redactor::Redactor(const PrivateNames& names) : imported_(names.imported) {
  const auto hide = [&](const std::vector<std::string>& spellings, const std::string& alias) {
    for (const std::string& name : spellings) {
      const std::string lower = absl::AsciiStrToLower(name);
      for (const std::string& form : {lower, lower.substr(0, lower.find('.'))}) {
        if (IsTelling(form)) alias_by_lower_case_name_.emplace(form, alias);
      }
    }
  };
  for (const auto& spellings : names.devices) hide(spellings, Device(spellings.front()));
  hide(names.other_hosts, "[host]");
  std::vector<std::string> patterns;
  patterns.reserve(alias_by_lower_case_name_.size());
  for (const auto& [name, alias] : alias_by_lower_case_name_) {
    patterns.push_back(RE2::QuoteMeta(name));
  }
  RE2::Options options;
  options.set_longest_match(true);
  options.set_max_mem(std::int64_t{1} << 30);
  device_names_ = std::make_unique<RE2>(
      fmt::format("(?:^|[^a-z0-9])({})(?:[^a-z0-9]|$)", absl::StrJoin(patterns, "|")), options);

  for (const std::string& model : names.models) {
    const std::size_t slash = model.find_last_of("/\\");
    if (slash != std::string::npos && !model.starts_with("hf:") &&
        !model.starts_with("synthetic:")) {
      file_by_path_[model] = model.substr(slash + 1);
    }
  }
}

Redactor::~Redactor() = default;

void Redactor::Redact(google::protobuf::Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_message = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (!is_message && field->cpp_type() != FieldDescriptor::CPPTYPE_STRING) continue;
    const std::string name(field->name());
    if (!field->is_repeated() && is_message) {
      Redact(*access.MutableMessage(&message, field));
    } else if (!field->is_repeated()) {
      access.SetString(&message, field, RedactField(name, access.GetString(message, field)));
    }
    for (int at = 0; field->is_repeated() && at < access.FieldSize(message, field); ++at) {
      if (is_message) {
        Redact(*access.MutableRepeatedMessage(&message, field, at));
      } else {
        access.SetRepeatedString(&message, field, at,
                                 RedactField(name, access.GetRepeatedString(message, field, at)));
      }
    }
  }
}

std::string Redactor::RedactField(const std::string& field, const std::string& value) {
  switch (KindOf(field)) {
    case Kind::kFixedWord:
      return IsPlainWord(value) ? value : Text(value);
    case Kind::kOwnText:
      return value;
    case Kind::kLog:
      return "";
    case Kind::kDevice:
      return Device(value);
    case Kind::kClass:
      return imported_ ? Name(value) : value;
    case Kind::kName:
      return Name(value);
    default:
      return IsHex(value, 32) || IsSha256Hex(value) ? value : Text(value);
  }
}

std::string Redactor::Device(const std::string& name) {
  return alias_by_device_.try_emplace(name, fmt::format("device-{}", alias_by_device_.size() + 1))
      .first->second;
}

std::string Redactor::Name(const std::string& name) {
  const auto [entry, is_new] = names_.try_emplace(name);
  if (is_new) {
    const std::string redacted = WithoutPlaces(name);
    entry->second = redacted;
    for (int copy = 2; !names_given_.insert(entry->second).second; ++copy) {
      entry->second = fmt::format("{} ({})", redacted, copy);
    }
  }
  return entry->second;
}

const std::string& Redactor::Text(const std::string& text) {
  const auto [entry, is_new] = texts_.try_emplace(text);
  if (is_new) entry->second = WithoutRelativeFolders(WithoutPlaces(text));
  return entry->second;
}

std::string Redactor::WithoutPlaces(const std::string& text) const {
  return WithoutDevices(WithoutAddresses(absl::StrReplaceAll(text, file_by_path_)));
}

std::string Redactor::WithoutDevices(const std::string& text) const {
  if (alias_by_lower_case_name_.empty()) return text;
  const std::string lower = absl::AsciiStrToLower(text);
  std::string redacted;
  std::size_t done = 0;
  for (re2::StringPiece found[2];  // NOLINT(modernize-avoid-c-arrays): RE2 takes one.
       device_names_->Match(lower, done, lower.size(), RE2::UNANCHORED, found, 2);) {
    const std::size_t start = found[1].data() - lower.data();
    redacted += text.substr(done, start - done);
    redacted += alias_by_lower_case_name_.at(std::string(found[1]));
    done = start + found[1].size();
  }
  return redacted + text.substr(done);
}

}  // namespace paddock
