#include "agent/cache/arm_caches.h"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "agent/base/log.h"
#include "agent/base/read_files.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Launches, those of them that filled the caches, and the setting.
constexpr const char* kCountFile = "launches";

fs::path ArmFolder(const fs::path& root, const v1::Job& job) {
  return root / job.campaign_key() / std::to_string(job.arm_index());
}

// The count goes first, so that caches which are half deleted are never taken for whole ones.
void Delete(const fs::path& arm_folder) {
  fs::remove(arm_folder / kCountFile);
  fs::remove_all(arm_folder);
}

}  // namespace

ArmCaches::ArmCaches(const fs::path& root, const v1::Job& job, std::string setting)
    : folder_(ArmFolder(root, job)), setting_(std::move(setting)) {
  std::istringstream count(ReadText(folder_ / kCountFile));
  std::uint32_t launches = 0;
  std::uint32_t filled = 0;
  std::string earlier_setting;
  std::getline(count >> launches >> filled >> std::ws, earlier_setting);
  if (count && earlier_setting == setting_) {
    facts_.set_earlier_launches(launches);
    facts_.set_earlier_launches_with_a_run(filled);
  } else {
    Delete(folder_);
    MakePrivateFolder(folder_);
  }
  WriteCount(/*filled=*/false);
}

void ArmCaches::CountAsFilled() const { WriteCount(/*filled=*/true); }

void ArmCaches::WriteCount(bool filled) const {
  WriteFileDurably(folder_ / kCountFile,
                   fmt::format("{} {} {}\n", facts_.earlier_launches() + 1,
                               facts_.earlier_launches_with_a_run() + (filled ? 1 : 0), setting_));
}

void DeleteArmCaches(const fs::path& root, const v1::Job& job) {
  try {
    Delete(ArmFolder(root, job));
  } catch (const fs::filesystem_error& error) {
    LogWarning(fmt::format("can't delete a finished arm's caches: {}", error.what()));
  }
}

void PruneCaches(const fs::path& root, const std::set<std::string>& campaign_keys) {
  for (const fs::path& campaign : ListFolder(root)) {
    if (campaign_keys.contains(campaign.filename())) continue;
    try {
      for (const fs::path& arm : ListFolder(campaign)) Delete(arm);
      fs::remove(campaign);
    } catch (const fs::filesystem_error& error) {
      LogWarning(fmt::format("can't delete a finished campaign's caches: {}", error.what()));
    }
  }
}

}  // namespace paddock::agent
