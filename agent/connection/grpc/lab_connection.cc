#include "agent/connection/grpc/lab_connection.h"

#include <random>
#include <utility>

#include "agent/base/log.h"

namespace paddock::agent {

LabConnection::LabConnection(const std::filesystem::path& folder, CredentialSource credentials,
                             const ConnectionListener& listener, const std::stop_token& shutdown)
    : transport_(loop_, std::move(credentials)),
      protocol_({.tasks = loop_,
                 .transport = transport_,
                 .storage = disk_,
                 .folder = folder,
                 .seed = std::random_device()(),
                 .on_change =
                     [this, listener](bool connected) {
                       if (connected) {
                         LogInfo("connected to the coordinator at " + transport_.address());
                       }
                       listener.on_change(connected);
                     },
                 .on_failure =
                     [listener](const std::string& failure) {
                       LogWarning(failure + " (still trying)");
                       listener.on_failure(failure);
                     }}),
      sleep_watch_([this] { loop_.Post([this] { protocol_.link().NoteWake(); }); }),
      on_shutdown_(shutdown, [this] { loop_.Post([this] { protocol_.uploader().Stop(); }); }),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

LabConnection::~LabConnection() {
  thread_ = {};
  loop_.AwaitOffloaded(kNever);
}

void LabConnection::Connect() {
  loop_.Post([this] { protocol_.link().Connect(); });
}

bool LabConnection::Close(Clock::duration limit) {
  thread_ = {};
  return loop_.AwaitOffloaded(Clock::now() + limit);
}

void LabConnection::Describe(const v1::DeviceDescription& device) {
  loop_.Post([this, device] { protocol_.state().Describe(device); });
}

void LabConnection::Withdraw(const std::string& device_key) {
  loop_.Post([this, device_key] { protocol_.state().Withdraw(device_key); });
}

void LabConnection::StartPhase(const std::string& attempt_id, const v1::PhaseStart& phase) {
  loop_.Post([this, attempt_id, phase] { protocol_.state().StartPhase(attempt_id, phase); });
}

void LabConnection::AddMovedBytes(const std::string& attempt_id, std::uint64_t bytes) {
  loop_.Post([this, attempt_id, bytes] { protocol_.state().AddMovedBytes(attempt_id, bytes); });
}

std::optional<Lease> LabConnection::AwaitJob(const std::string& device_key,
                                             const std::stop_token& stop) {
  if (stop.stop_requested()) return std::nullopt;
  Mailbox<std::optional<Lease>> answer;
  loop_.Post([this, device_key, &answer] {
    protocol_.state().AskForJob(
        device_key, [&answer](std::optional<Lease> lease) { answer.Push(std::move(lease)); });
  });
  const std::stop_callback on_stop(
      stop, [&] { loop_.Post([this, device_key] { protocol_.state().StopAsking(device_key); }); });
  return *answer.Pop(kNever);
}

Delivery LabConnection::Deliver(const v1::Report& report, bool wants_job) {
  Mailbox<Delivery> answer;
  loop_.Post([this, &report, wants_job, &answer] {
    protocol_.uploader().Deliver(
        report, wants_job, [&answer](Delivery delivery) { answer.Push(std::move(delivery)); });
  });
  return *answer.Pop(kNever);
}

void LabConnection::Fetch(const std::string& sha256, std::uint64_t offset,
                          const ChunkCallback& on_chunk, Clock::time_point deadline,
                          const std::stop_token& stop) {
  transport_.Fetch(sha256, offset, on_chunk, deadline, stop);
}

void LabConnection::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { loop_.Post([] {}); });
  while (!stop.stop_requested()) loop_.RunOnce();
}

}  // namespace paddock::agent
