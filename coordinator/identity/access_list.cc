#include "coordinator/identity/access_list.h"

#include <fmt/core.h>

#include <utility>

namespace paddock {

AccessList::OpenCall::OpenCall(AccessList& access_list, std::string member,
                               std::function<void()> end)
    : access_list_(&access_list), member_(std::move(member)) {
  const std::scoped_lock lock(access_list.mutex_);
  Entry& entry = access_list.members_.at(member_);
  if (entry.revoked) throw RevokedError();
  entry.open_calls[this] = std::move(end);
  ++access_list.open_calls_;
}

AccessList::OpenCall::~OpenCall() {
  const std::scoped_lock lock(access_list_->mutex_);
  access_list_->members_[member_].open_calls.erase(this);
  if (--access_list_->open_calls_ == 0) access_list_->calls_ended_.notify_all();
}

void AccessList::Admit(const std::string& id, const std::string& role, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = members_[id];
  entry.role = role;
  entry.name = name;
}

void AccessList::Revoke(const std::string& id) {
  std::unique_lock lock(mutex_);
  Entry& entry = members_[id];
  entry.revoked = true;
  const auto calls = std::exchange(entry.open_calls, {});
  // Ending a call may destroy its OpenCall on this thread.
  lock.unlock();
  for (const auto& [call, end] : calls) end();
}

std::string AccessList::Check(const std::string& id, std::string_view role) {
  const RateLimit::Clock::time_point now = RateLimit::Clock::now();
  const std::scoped_lock lock(mutex_);
  const auto found = members_.find(id);
  if (found == members_.end()) throw UnknownMemberError();
  Entry& entry = found->second;
  if (entry.revoked) throw RevokedError();
  if (entry.role != role) throw UnknownMemberError();
  if (!entry.limit.HasRoom(now)) {
    throw Error(ErrorCode::kResourceExhausted,
                fmt::format("a member may make {} calls a second, in bursts of {}; slow down",
                            kMemberRate.per_second, kMemberRate.burst));
  }
  entry.limit.Use(now);
  return entry.name;
}

void AccessList::AwaitEndOfCalls(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  calls_ended_.wait_for(lock, limit, [this] { return open_calls_ == 0; });
}

}  // namespace paddock
