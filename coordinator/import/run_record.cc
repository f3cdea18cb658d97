#include "coordinator/import/run_record.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/import/objects/json_value.h"
#include "coordinator/results/metrics/metrics.h"
#include "coordinator/results/records/rules.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/machine/thermal.h"

namespace paddock {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Json = nlohmann::json;

void SetList(const JsonValue& value, const FieldDescriptor* field, Message& message) {
  const auto& reflection = *message.GetReflection();
  Json items = value.json;
  if (!items.is_array()) {
    items = std::vector<std::string>(
        absl::StrSplit(value.Text(), absl::ByAnyChar(";, "), absl::SkipEmpty()));
  }
  for (const Json& json : items) {
    const JsonValue item = {.json = json, .key = value.key, .place = value.place};
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
      reflection.AddDouble(&message, field, item.Number());
    } else {
      reflection.AddString(&message, field, item.Text());
    }
  }
}

void SetField(const JsonValue& value, const FieldDescriptor* field, Message& message) {
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      reflection.SetString(&message, field, value.Text());
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      reflection.SetBool(&message, field, value.Flag());
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      reflection.SetUInt32(&message, field, value.Count(std::numeric_limits<std::uint32_t>::max()));
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      reflection.SetUInt64(&message, field, value.Count(0x1p63));
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      // What is no number is kept as an impossible one, so that its run is not counted.
      reflection.SetDouble(&message, field, std::isfinite(value.Number()) ? value.Number() : -1);
      break;
    default:
      reflection.MutableMessage(&message, field)->CopyFrom(ToProto(value.Time()));
  }
}

bool IsAbsent(const Json& json, const FieldDescriptor& field) {
  // In the record's own text, such as `regime` or a device's name, that word is a value.
  const bool may_be_unknown = field.cpp_type() != FieldDescriptor::CPPTYPE_STRING ||
                              field.containing_type() == v1::Subject::descriptor();
  return json.is_null() || (json.is_string() && json.get_ref<const std::string&>().empty()) ||
         (may_be_unknown && json == "unknown");
}

// One that is no number is unknown: it spoils no run, and -1 could pass for a reading.
bool IsGauge(const FieldDescriptor& field) {
  static const std::set<std::string_view> kGauges = {
      "temperature_c",   "temperature_after_c", "battery_percent",    "other_cpus", "stolen_cpus",
      "memory_pressure", "empty_wait_ms",       "inter_token_max_ms", "rest_s"};
  return kGauges.contains(field.name());
}

void ReadField(const JsonValue& value, const FieldDescriptor* field, Message& message) {
  const std::string_view name = field->name();
  if (IsGauge(*field) && !std::isfinite(value.Number())) return;
  if (name == "agreement_rate" || name == "wrong_token_rate" || name.ends_with("_share")) {
    if (const bool fraction = value.Number() >= 0 && value.Number() <= 1; !fraction) {
      value.place.Refuse(fmt::format("`{}` must be a fraction, from 0 to 1", name));
    }
  }
  (field->is_repeated() ? SetList : SetField)(value, field, message);
}

void SetFields(const Json& object, const Place& place, bool stored, Message& message) {
  for (int index = 0; index < message.GetDescriptor()->field_count(); ++index) {
    const FieldDescriptor* field = message.GetDescriptor()->field(index);
    if (field->message_type() == v1::Subject::descriptor()) {
      SetFields(object, place, stored, *message.GetReflection()->MutableMessage(&message, field));
      continue;
    }
    auto given = object.find(field->name());
    if (given == object.end()) given = object.find(field->json_name());
    if (given == object.end() || IsAbsent(*given, *field)) continue;
    try {
      ReadField({.json = *given, .key = given.key(), .place = place}, field, message);
    } catch (const Error&) {
      if (!stored) throw;
    }
  }
}

// Respells `text` as one of `choices`, whatever its case. Empty text becomes `usual`.
void Choose(const char* key, std::string& text, const Words& choices, const char* usual,
            const Place& place) {
  const std::string word = absl::StrReplaceAll(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)), {{"-", "_"}, {" ", "_"}});
  if (!word.empty() && std::ranges::count(choices, word) == 0) {
    place.Refuse(fmt::format("`{}` can't be \"{}\"; {}", key, ValidUtf8(text.substr(0, 60)),
                             SuggestSpelling(word.substr(0, 60), choices)));
  }
  text = word.empty() ? usual : word;
}

void ChooseWords(v1::RunRecord& record, const Place& place) {
  Choose("status", *record.mutable_status(), WireNames<RunStatus>(), "", place);
  Choose("regime", *record.mutable_regime(), WireNames<Regime>(), WireName(Regime::kUnknown),
         place);
  Choose("check", *record.mutable_check(), {"baseline", "forced", "reference", "quality"}, "",
         place);
  Choose("error_fault", *record.mutable_error_fault(), WireNames<Fault>(), "", place);
  Choose("rest_reason", *record.mutable_rest_reason(), WireNames<v1::RestReason>(), "", place);
  for (const auto& [key, text] : {std::pair{"charging", record.mutable_charging()},
                                  {"charging_after", record.mutable_charging_after()},
                                  {"low_power", record.mutable_low_power()},
                                  {"low_power_after", record.mutable_low_power_after()}}) {
    if (bool flag = false; absl::SimpleAtob(*text, &flag)) *text = flag ? "yes" : "no";
    Choose(key, *text, {"yes", "no", "unknown"}, "unknown", place);
  }
  for (const auto& [key, text] : {std::pair{"thermal", record.mutable_thermal()},
                                  {"thermal_after", record.mutable_thermal_after()}}) {
    Choose(key, *text, WireNames<Thermal>(), WireName(Thermal::kUnknown), place);
  }
  v1::Subject& subject = *record.mutable_subject();
  for (std::string* text : {record.mutable_gpu_throttle(), record.mutable_energy_meter(),
                            record.mutable_checked_against(), subject.mutable_backend(),
                            subject.mutable_flash_attention(), subject.mutable_gpu_overrides()}) {
    absl::AsciiStrToLower(text);
    absl::StripAsciiWhitespace(text);
  }
  for (std::string* text : {record.mutable_system_version(), record.mutable_driver_version()}) {
    absl::StripAsciiWhitespace(text);
    if (absl::EqualsIgnoreCase(*text, "unknown")) text->clear();
  }
  if (bool on = false; absl::SimpleAtob(subject.flash_attention(), &on)) {
    subject.set_flash_attention(on ? "on" : "off");
  }
  if (record.gpu_throttle().empty()) record.set_gpu_throttle("unknown");
  Words causes;
  for (const Cause* cause : kCauses) causes.emplace_back(cause->name);
  Choose("error_cause", *record.mutable_error_cause(), causes, "", place);
}

void RequireFields(v1::RunRecord& record, const Place& place) {
  const auto require = [&](const char* key, bool given, const char* whose) {
    if (!given) place.Refuse(fmt::format("`{}` is missing, and {} record needs it", key, whose));
  };
  for (const auto& [key, text] : {std::pair{"campaign", record.mutable_campaign()},
                                  {"device", record.mutable_device()},
                                  {"device_class", record.mutable_device_class()},
                                  {"arm", record.mutable_arm()},
                                  {"workload", record.mutable_workload()},
                                  {"status", record.mutable_status()}}) {
    absl::StripAsciiWhitespace(text);
    require(key, !text->empty(), "every");
  }
  RequireCampaignName(record.campaign(), place);
  if (absl::EqualsIgnoreCase(record.status(), WireName(RunStatus::kOk))) {
    require("regime", !record.regime().empty(), "an ok");
    // Our own exports have none for a run that they say is impossible.
    require(kHeadline.name,
            kHeadline.Of(record) || !record.excluded_reason().empty() ||
                Has(flag::kPrefillOnly, record),
            "an ok");
  }
  if (record.has_round() && record.round() == 0) place.Refuse("`round` is 0, and counts from 1");
}

void DeriveFailure(v1::RunRecord& record) {
  const v1::Subject& subject = record.subject();
  const bool webgpu = subject.backend() == "webgpu";
  const bool on_gpu = webgpu || subject.backend() == "vulkan" || subject.backend() == "metal";
  if (StatusOf(record) == RunStatus::kOk && on_gpu &&
      ((webgpu && subject.has_webgpu_available() && !subject.webgpu_available()) ||
       (record.has_gpu_layers() && record.gpu_layers() == 0) ||
       (record.has_gpu_submissions() && record.gpu_submissions() == 0))) {
    MarkFailed({.cause = &cause::kGpuUnsupported,
                .message = (webgpu ? "WebGPU" : subject.backend()) +
                           " was asked for, and the record says that it was not used"},
               record);
  }
  if (StatusOf(record) == RunStatus::kOk) return;
  for (const Metric& metric : Rates()) metric.Clear(record);
  if (StatusOf(record) != RunStatus::kFailed) return;

  const Cause* cause = CauseNamed(record.error_cause());
  // Each category but Other is one cause.
  for (const Cause* known : kCauses) {
    if (cause == nullptr && !absl::EqualsIgnoreCase(record.error_category(), "Other") &&
        absl::EqualsIgnoreCase(record.error_category(), known->category)) {
      cause = known;
    }
  }
  Diagnosis diagnosis = DiagnoseMessage(record.error_message(), cause);
  if (!record.error_fault().empty())
    diagnosis.lab_fault = record.error_fault() == WireName(Fault::kLab);
  MarkFailed(diagnosis, record);
}

// Our other listings look much like `paddock runs`.
void RefuseTableRow(const Json& object, const Place& place) {
  for (const auto& [key, command] :
       {std::pair{"fewest_rounds", "results"}, {"verdict", "compare"}, {"advice", "failures"}}) {
    if (object.contains("status") || !object.contains(key)) continue;
    place.Refuse(fmt::format(
        "this is a row of `paddock {}`, which sums up runs; import the output of `paddock runs`",
        command));
  }
}

v1::RunRecord ReadRecord(const Json& object, const Place& place, bool stored) {
  if (!object.is_object()) place.Refuse("a run record is a JSON object, in { }");
  v1::RunRecord record;
  SetFields(object, place, stored, record);
  RequireFields(record, place);
  CompleteImported(record, place);
  return record;
}

}  // namespace

bool IsRunRecord(const Json& object) {
  return object.contains("arm") || object.contains("device_class") || object.contains("workload");
}

v1::RunRecord RecordFromJson(const Json& object, const Place& place) {
  RefuseTableRow(object, place);
  return ReadRecord(object, place, /*stored=*/false);
}

v1::RunRecord RecordFromStoredJson(const Json& object) {
  return ReadRecord(object, {.file = "an imported record"}, /*stored=*/true);
}

void CompleteImported(v1::RunRecord& record, const Place& place) {
  ChooseWords(record, place);
  DeriveFailure(record);
  RaiseIf(true, flag::kImported, record);
}

}  // namespace paddock
