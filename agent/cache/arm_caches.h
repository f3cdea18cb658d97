// Browser profiles and shader caches. Under a device's root, each campaign has a folder, and in it
// each arm.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "paddock/v1/agent.pb.h"

namespace paddock::agent {

// One arm's caches, for one launch.
class ArmCaches {
 public:
  // Counts the launch, durably. `setting` names what the caches are good for, such as a browser's
  // version. Caches that were made in another setting, or whose count is lost, are emptied.
  ArmCaches(const std::filesystem::path& root, const v1::Job& job, std::string setting);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  // What went before this launch.
  [[nodiscard]] const v1::CacheFacts& facts() const { return facts_; }

  // This launch completed a run, and the browser then saved its caches.
  void CountAsFilled() const;

 private:
  void WriteCount(bool filled) const;

  std::filesystem::path folder_;
  std::string setting_;
  v1::CacheFacts facts_;
};

// A failure is only logged.
void DeleteArmCaches(const std::filesystem::path& root, const v1::Job& job);

// Deletes the caches of all campaigns but these.
void PruneCaches(const std::filesystem::path& root, const std::set<std::string>& campaign_keys);

}  // namespace paddock::agent
