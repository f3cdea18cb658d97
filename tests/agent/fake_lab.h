#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/connection/lab_calls.h"
#include "proto/wire/digest.h"

namespace paddock::agent {

// A lab that gives the jobs and files that a test tells it to. Its methods are thread-safe.
class FakeLab final : public LabCalls {
 public:
  v1::Artifact Offer(const std::string& name, const std::string& content) {
    v1::Artifact artifact;
    artifact.set_name(name);
    artifact.set_sha256(Sha256Hex(content));
    artifact.set_size_bytes(content.size());
    const std::scoped_lock lock(mutex_);
    files[artifact.sha256()] = content;
    return artifact;
  }

  // For when its device next asks.
  void Give(const v1::Job& job) { QueueOf(job.device_key()).Push(job); }
  void RevokeLatest() {
    std::unique_lock lock(mutex_);
    std::stop_source latest = latest_;
    lock.unlock();
    latest.request_stop();
  }
  std::set<std::string> DeviceKeys() {
    const std::scoped_lock lock(mutex_);
    return device_keys_;
  }

  void Describe(const v1::DeviceDescription& device) override {
    const std::scoped_lock lock(mutex_);
    device_keys_.insert(device.key());
  }
  void Withdraw(const std::string& device_key) override {
    const std::scoped_lock lock(mutex_);
    device_keys_.erase(device_key);
  }
  void StartPhase(const std::string& /*attempt_id*/, const v1::PhaseStart& /*phase*/) override {}
  void AddMovedBytes(const std::string& /*attempt_id*/, std::uint64_t /*bytes*/) override {}

  std::optional<Lease> AwaitJob(const std::string& device_key,
                                const std::stop_token& stop) override {
    return Grant(QueueOf(device_key).Pop(kNever, stop));
  }

  Delivery Deliver(const v1::Report& report, bool wants_job) override {
    return {.acknowledgement = v1::SubmitReportResponse(),
            .next = Grant(on_report(report, wants_job))};
  }

  // A planned failure comes after half of what is left.
  void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
             Clock::time_point /*deadline*/, const std::stop_token& /*stop*/) override {
    std::unique_lock lock(mutex_);
    if (!files.contains(sha256)) throw Error(ErrorCode::kNotFound, "no such file");
    fetch_offsets.push_back(offset);
    const std::string rest = files[sha256].substr(offset);
    if (failures.empty()) {
      lock.unlock();
      on_chunk(rest);
      return;
    }
    const ErrorCode code = failures.front();
    failures.pop_front();
    lock.unlock();
    on_chunk(rest.substr(0, rest.size() / 2));
    throw Error(code, "planned failure");
  }

  std::map<std::string, std::string> files;
  std::deque<ErrorCode> failures;
  std::vector<std::uint64_t> fetch_offsets;
  // Gives the job that comes with the acknowledgement.
  std::function<std::optional<v1::Job>(const v1::Report&, bool wants_job)> on_report;

 private:
  Mailbox<v1::Job>& QueueOf(const std::string& device_key) {
    const std::scoped_lock lock(mutex_);
    return queues_[device_key];
  }

  std::optional<Lease> Grant(const std::optional<v1::Job>& job) {
    if (!job) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    return Lease{.job = *job, .interruption = latest_ = {}};
  }

  std::mutex mutex_;
  std::set<std::string> device_keys_;
  std::map<std::string, Mailbox<v1::Job>> queues_;
  std::stop_source latest_;
};

}  // namespace paddock::agent
