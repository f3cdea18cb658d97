#include "coordinator/cli/client/lingering_session.h"

#include <utility>

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kLinger{500};

}  // namespace

LingeringSession::LingeringSession(LabFolder folder)
    : folder_(std::move(folder)),
      timer_([this](const std::stop_token& stop) { LetGoInTime(stop); }) {}

void LingeringSession::Use(const LabWork& work) {
  while (true) {
    const std::shared_ptr<LabSession> session = Take();
    try {
      work(*session);
      return;
    } catch (const Error& error) {
      const bool cut_off = session->WasCutOff(error);
      if (folder_.remote || !cut_off) throw session->Explain(error, cut_off);
      const std::scoped_lock lock(mutex_);
      if (session_ == session) session_.reset();
    }
  }
}

std::shared_ptr<LabSession> LingeringSession::Take() {
  const std::scoped_lock lock(mutex_);
  if (!session_) {
    session_ = std::make_shared<LabSession>(folder_, Need::kData);
    opened_.notify_one();
  }
  return session_;
}

void LingeringSession::LetGoInTime(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (opened_.wait(lock, stop, [&] { return session_ != nullptr; })) {
    opened_.wait_for(lock, stop, kLinger, [] { return false; });
    session_.reset();
  }
}

}  // namespace paddock
