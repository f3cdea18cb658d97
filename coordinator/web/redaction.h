#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace re2 {
class RE2;
}  // namespace re2

namespace paddock {

// What a campaign's texts may hold that no pattern would find.
struct PrivateNames {
  // Each device's name in the lab, and then any others that it has, such as its host name.
  std::vector<std::vector<std::string>> devices;
  // Computers that took no part in it.
  std::vector<std::string> other_hosts;
  // As the campaign names its models.
  std::set<std::string> models;
  // Its device classes are then anybody's words, and not made from hardware.
  bool imported = false;
};

// Takes host names, serials, addresses and paths out of a campaign. Devices become device-1 and so
// on, and a model's path its file's name. Names that differ still do afterwards.
class Redactor {
 public:
  explicit Redactor(const PrivateNames& names);
  Redactor(const Redactor&) = delete;
  Redactor& operator=(const Redactor&) = delete;
  ~Redactor();

  // Every text in the message, but for fixed words such as a regime. Logs are dropped whole.
  void Redact(google::protobuf::Message& message);
  std::string Name(const std::string& name);

 private:
  std::string RedactField(const std::string& field, const std::string& value);
  std::string Device(const std::string& name);
  const std::string& Text(const std::string& text);
  [[nodiscard]] std::string WithoutPlaces(const std::string& text) const;
  [[nodiscard]] std::string WithoutDevices(const std::string& text) const;

  bool imported_;
  std::map<std::string, std::string> alias_by_device_;
  std::map<std::string, std::string> alias_by_lower_case_name_;
  std::unique_ptr<re2::RE2> device_names_;
  std::map<std::string, std::string> file_by_path_;
  std::unordered_map<std::string, std::string> texts_;
  std::unordered_map<std::string, std::string> names_;
  std::set<std::string> names_given_;
};

}  // namespace paddock
