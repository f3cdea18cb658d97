// Which fields a report may hold.
#pragma once

#include <cstdint>
#include <optional>

namespace google::protobuf {
class FieldDescriptor;
}  // namespace google::protobuf

namespace paddock {

enum class Publish : std::uint8_t {
  kNever,
  // A number, a time, a message of listed fields, or words that only Paddock can have chosen.
  kAlways,
  // Free text.
  kOnRequest,
  // Free text that tells rows apart, and so is numbered where it is left out.
  kNumberedText,
  // Words from Paddock or the hardware, which anybody may have typed into an imported record.
  kFact,
  // Likewise, in sentences.
  kDescription,
  // A name that somebody chose.
  kName,
  kArm,
  // An arm's name, or KEY=VALUE.
  kBaseline,
  kModel,
  kDevice,
  kClass,
  kHash,
  kFlag,
  // As in ResultRow.reasons.
  kReason,
  // As in Comparison.differences.
  kDifference,
};

// Absent for a field that nobody has listed, which is never published.
std::optional<Publish> HowToPublish(const google::protobuf::FieldDescriptor& field);

}  // namespace paddock
