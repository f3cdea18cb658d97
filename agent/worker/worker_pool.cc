#include "agent/worker/worker_pool.h"

#include <absl/cleanup/cleanup.h>

#include <chrono>
#include <future>
#include <list>
#include <utility>
#include <vector>

namespace paddock::agent {
namespace {

// Throws what the worker threw.
bool HasEnded(std::future<void>& worker) {
  if (worker.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
  worker.get();
  return true;
}

}  // namespace

WorkerPool::WorkerPool(DeviceProviders providers, LabCalls& lab, const std::stop_token& stop)
    : providers_(std::move(providers)) {
  const DeviceEvents events = {
      .on_described = [&lab](const auto& device) { lab.Describe(device); },
      .on_gone = [&lab](const std::string& key) { lab.Withdraw(key); },
      .on_ready = [this](std::shared_ptr<Device> device) { new_devices_.Push(std::move(device)); }};
  for (const std::unique_ptr<DeviceProvider>& provider : providers_) provider->Watch(events, stop);
}

void WorkerPool::Run(WorkerContext context, std::stop_source& shutdown) {
  context.keep_awake = [this] { return KeepComputerAwake(); };
  const std::stop_token stop = shutdown.get_token();
  const auto end_all = [&] { shutdown.request_stop(); };
  const auto work = [&](const std::shared_ptr<Device>& device) {
    // An agent must not look alive with a worker that has died.
    absl::Cleanup on_failure = end_all;
    Work(*device, context, stop);
    std::move(on_failure).Cancel();
  };
  std::list<std::future<void>> workers;
  const absl::Cleanup end_workers = end_all;
  while (const auto device = new_devices_.Pop(kNever, stop)) {
    workers.remove_if(HasEnded);
    workers.push_back(std::async(std::launch::async, work, *device));
  }
  for (std::future<void>& worker : workers) worker.get();
  providers_.clear();
}

std::shared_ptr<void> WorkerPool::KeepComputerAwake() {
  auto held = std::make_shared<std::vector<std::shared_ptr<void>>>();
  for (const std::unique_ptr<DeviceProvider>& provider : providers_) {
    held->push_back(provider->KeepComputerAwake());
  }
  return held;
}

}  // namespace paddock::agent
