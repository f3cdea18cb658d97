#include "agent/connection/report_uploader.h"

#include <fmt/core.h>

#include <memory>
#include <optional>
#include <utility>
#include <variant>

namespace paddock::agent {
namespace {

constexpr std::chrono::seconds kLimitAfterStop{3};
constexpr std::chrono::milliseconds kFirstUploadPause{100};
constexpr std::chrono::seconds kLongestUploadPause{10};

// Whether the coordinator would give the same answer to the same call.
bool IsFinalRefusal(const Error& error) {
  return error.code() == ErrorCode::kNotFound || error.code() == ErrorCode::kPermissionDenied ||
         error.code() == ErrorCode::kInvalidArgument;
}

}  // namespace

ReportUploader::ReportUploader(const ProtocolContext& context, AgentState& state, const Link& link)
    : context_(context),
      state_(state),
      link_(link),
      spool_(context),
      inherited_(spool_.AttemptIds()) {
  for (const std::string& id : inherited_) state_.Inherit(id);
  DeliverNextInherited();
}

void ReportUploader::Deliver(v1::Report report, bool wants_job, OnDelivery on_delivery) {
  Upload fresh = {.on_delivery = std::move(on_delivery),
                  .backoff = Backoff(kFirstUploadPause, kLongestUploadPause),
                  .retry = Timer(context_.tasks),
                  .give_up = Timer(context_.tasks)};
  Upload& upload = uploads_.emplace(report.attempt_id(), std::move(fresh)).first->second;
  *upload.request.mutable_report() = std::move(report);
  upload.request.set_wants_job(wants_job);
  if (stopping_) GiveUpSoon(upload);
  Try(upload);
}

void ReportUploader::Restart() {
  for (auto& [id, upload] : uploads_) {
    upload.backoff.Reset();
    if (upload.step != Step::kSpooling) Try(upload);
  }
}

void ReportUploader::Stop() {
  stopping_ = true;
  for (auto& [id, upload] : uploads_) {
    GiveUpSoon(upload);
    upload.backoff.Reset();
    if (upload.step == Step::kWaiting) Try(upload);
  }
}

void ReportUploader::DeliverNextInherited() {
  if (inherited_.empty() || stopping_) return;
  const std::string id = inherited_.back();
  inherited_.pop_back();
  const auto report = std::make_shared<std::optional<v1::Report>>();
  const auto deliver = [this, id, report] {
    if (*report) {
      Deliver(**report, /*wants_job=*/false, [this](const Delivery&) { DeliverNextInherited(); });
    } else {
      state_.Release(id);
      DeliverNextInherited();
    }
  };
  context_.tasks.Offload([this, id, report] { *report = spool_.Read(id); }, deliver);
}

// With a full disk the report goes from memory, and each try looks for room again.
void ReportUploader::Try(Upload& upload) {
  upload.retry.Cancel();
  if (upload.spooled) {
    Send(upload);
    return;
  }
  upload.step = Step::kSpooling;
  context_.tasks.Offload([this, &upload] { TrySpool(upload); }, [this, &upload] { Send(upload); });
}

void ReportUploader::TrySpool(Upload& upload) {
  try {
    spool_.Add(upload.request.report());
    upload.spooled = true;
  } catch (const std::exception& error) {
    if (std::exchange(upload.failed_to_spool, true)) return;
    context_.warn(fmt::format("can't spool a report, so it is only in memory: {}", error.what()));
  }
}

void ReportUploader::Send(Upload& upload) {
  Session* session = link_.session();
  if (session == nullptr) {
    TryLater(upload);
    return;
  }
  upload.step = Step::kSending;
  if (stopping_) upload.request.set_wants_job(false);
  session->Submit(upload.request, [this, id = upload.id()](const Session::Answer& answer) {
    if (const auto open = uploads_.find(id); open != uploads_.end()) {
      TakeAnswer(open->second, answer);
    }
  });
}

void ReportUploader::TryLater(Upload& upload) {
  upload.step = Step::kWaiting;
  upload.retry.After(upload.backoff.Next(), [this, &upload] { Try(upload); });
}

void ReportUploader::TakeAnswer(Upload& upload, const Session::Answer& answer) {
  const std::string& id = upload.id();
  if (const auto* response = std::get_if<v1::SubmitReportResponse>(&answer)) {
    Delivery delivery = {.acknowledgement = *response};
    // In one step, so that every inventory names one of the two.
    if (upload.request.wants_job() && response->has_next_job()) {
      delivery.next = state_.AcceptNextJob(id, response->next_job());
    }
    state_.Release(id);
    Finish(upload, std::move(delivery), [this, id] { spool_.Remove(id); });
    return;
  }
  const std::string reason = std::get<Error>(answer).what();
  if (IsFinalRefusal(std::get<Error>(answer))) {
    state_.Release(id);
    Finish(upload, {}, [this, id, reason, spooled = upload.spooled] {
      context_.warn(fmt::format(
          "the coordinator refused the report of attempt {}: {}; {}", id, reason,
          spooled ? "it is kept as " + spool_.SetAside(id).string() : "it could not be kept"));
    });
    return;
  }
  if (!stopping_ && std::exchange(upload.last_failure, reason) != reason) {
    context_.warn(fmt::format("can't report attempt {} yet: {}", id, reason));
  }
  TryLater(upload);
}

// The attempt stays held, so that its lease is still there for the next process.
void ReportUploader::GiveUpSoon(Upload& upload) {
  upload.give_up.After(kLimitAfterStop, [this, &upload] {
    if (upload.step == Step::kSpooling) {
      GiveUpSoon(upload);
      return;
    }
    context_.warn(fmt::format("the report of attempt {} {}", upload.id(),
                              upload.spooled ? "will be sent when the agent next runs"
                                             : "is lost: it could be neither sent nor spooled"));
    Finish(upload, {}, [] {});
  });
}

void ReportUploader::Finish(Upload& upload, Delivery delivery, TaskRunner::Task tidy_up) {
  OnDelivery on_delivery = std::move(upload.on_delivery);
  uploads_.erase(uploads_.find(upload.id()));
  context_.tasks.Offload(std::move(tidy_up), [on_delivery = std::move(on_delivery),
                                              delivery = std::move(delivery)]() mutable {
    on_delivery(std::move(delivery));
  });
}

}  // namespace paddock::agent
