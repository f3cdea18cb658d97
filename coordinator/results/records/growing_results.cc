#include "coordinator/results/records/growing_results.h"

#include <span>

#include "coordinator/campaign/spec/lookup.h"

namespace paddock {

void GrowingResults::SetQueue(const std::string& key, const QueueHistory& queue) {
  Remove(key);
  devices_.try_emplace(key, pool_).first->second.maker.emplace(*campaign_, queue);
  Update(key, queue.jobs);
}

void GrowingResults::SetImported(const std::string& key, std::vector<v1::RunRecord> records) {
  Remove(key);
  DeviceRuns& runs = devices_.try_emplace(key, pool_).first->second.runs;
  for (std::size_t index = 0; index < records.size(); ++index) {
    runs.Put(index, index, std::span(&records[index], 1));
  }
  unsettled_keys_.insert(key);
}

void GrowingResults::Remove(const std::string& key) {
  const auto device = devices_.find(key);
  if (device == devices_.end()) return;
  for (const auto& [device_class, name] : device->second.runs.name_by_class()) {
    keys_by_class_[device_class].erase(key);
    for (auto part = results_.parts().lower_bound({device_class, ""});
         part != results_.parts().end() && part->first.first == device_class; ++part) {
      for (const auto& [arm, results] : part->second) {
        if (results.health_by_device.contains(name)) stale_arms_.emplace(part->first, arm);
      }
    }
  }
  unsettled_keys_.erase(key);
  devices_.erase(device);
}

bool GrowingResults::Update(const std::string& key, const std::vector<JobHistory>& jobs) {
  Device& device = devices_.at(key);
  unsettled_keys_.insert(key);
  std::set<std::uint32_t> arms;
  const auto put = [&](const Job& job, std::uint64_t place, std::vector<v1::RunRecord> records) {
    device.runs.Put(job.sequence, place, records);
    arms.insert(job.arm);
  };
  if (!device.maker->Update(jobs, put)) return false;
  for (const std::uint32_t arm : arms) {
    device.runs.SetCheck(ArmAt(*campaign_, arm).name(), device.maker->CheckOf(arm));
  }
  return true;
}

const CampaignResults& GrowingResults::Results() {
  for (const std::string& key : std::exchange(unsettled_keys_, {})) {
    DeviceRuns& runs = devices_.at(key).runs;
    const std::set<DeviceRuns::WorkloadAndArm> changed = runs.Settle();
    for (const auto& [device_class, name] : runs.name_by_class()) {
      keys_by_class_[device_class].insert(key);
      for (const auto& [workload, arm] : changed) {
        stale_arms_.insert({{device_class, workload}, arm});
      }
    }
  }
  for (const auto& [part, arm] : std::exchange(stale_arms_, {})) {
    const DeviceRuns::WorkloadAndArm which = {part.second, arm};
    ArmResults gathered;
    for (const std::string& key : keys_by_class_.at(part.first)) {
      devices_.at(key).runs.Gather(part.first, which, gathered);
    }
    results_.Replace(part, arm, std::move(gathered));
  }
  return results_;
}

std::size_t GrowingResults::bytes() const {
  // With its rows.
  constexpr std::size_t kArmBytes = 14'000;
  constexpr std::size_t kDeviceBytes = 5'000;
  std::size_t bytes = pool_.bytes();
  for (const auto& [key, device] : devices_) bytes += kDeviceBytes + device.runs.bytes();
  for (const auto& [part, arms] : results_.parts()) bytes += arms.size() * kArmBytes;
  return bytes;
}

}  // namespace paddock
