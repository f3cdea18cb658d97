#include "coordinator/service/profiles/profiler.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <thread>
#include <utility>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "coordinator/service/profiles/profile_plan.h"
#include "coordinator/service/profiles/profile_rows.h"
#include "coordinator/service/profiles/trace_json.h"
#include "proto/base/files.h"
#include "proto/base/joined.h"

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kProfilePollInterval{200};

class Profiler {
 public:
  Profiler(Lab& lab, const v1::ProfileArmsRequest& request,
           const std::function<void(const v1::ProfileArmsResponse&)>& send,
           const std::function<void()>& check)
      : lab_(lab), request_(request), send_(send), check_(check) {
    Database snapshot = lab.thread().Snapshot();
    plan_ = PlanProfile(snapshot, request);
  }

  void Run(const Actor& actor) {
    // So that a refusal comes before any download.
    lab_.thread().Ask([&](LabState& lab) { ChooseProfileDevice(lab, plan_, request_); });
    FileHolds::Hold hold(lab_.holds(), "a profile that is under way");
    const auto fetching = [&](const v1::Transfer& file) { Tell("fetching " + file.name()); };
    lab_.submitter().PrepareArms(plan_.campaign, plan_.arms,
                                 Holding(hold, {.on_tick = check_, .on_transfer = fetching}));

    const absl::Cleanup withdraw = [&] {
      lab_.thread().Post({.work =
                              [attempts = attempts_](LabState& lab) {
                                for (const std::string& id : attempts)
                                  lab.profile_jobs.Withdraw(id);
                              },
                          .disk = Disk::kNotNeeded});
    };
    lab_.thread().Call([&](LabState& lab) { Queue(lab, actor); });
    std::vector<NamedProfile> profiles;
    profiles.reserve(plan_.arms.size());
    for (std::size_t index = 0; index < plan_.arms.size(); ++index) {
      profiles.push_back(Take(plan_.arms[index], AwaitReport(index)));
    }
    Answer(profiles);
  }

 private:
  void Tell(const std::string& progress) const {
    check_();
    v1::ProfileArmsResponse response;
    response.set_progress(progress);
    send_(response);
  }

  void Queue(LabState& lab, const Actor& actor) {
    const KnownDevice& device = lab.devices.at(ChooseProfileDevice(lab, plan_, request_));
    std::vector<std::string> names;
    attempts_.clear();
    for (const std::uint32_t arm : plan_.arms) {
      v1::Job job = ProfileJob(plan_, arm, device.description);
      attempts_.push_back(job.attempt_id());
      lab.profile_jobs.Add(device.id, std::move(job));
      names.push_back(ArmAt(plan_.campaign, arm).name());
    }
    lab.audit.Add(actor, "campaign.profile", std::to_string(plan_.id),
                  fmt::format("{} on {}", fmt::join(names, " and "), device.name));
    lab.dispatcher.Offer(device.id);
    result_.set_device(device.name);
    result_.set_device_class(device.description.device_class());
  }

  v1::Report AwaitReport(std::size_t index) const {
    const std::string& id = attempts_[index];
    for (;; std::this_thread::sleep_for(kProfilePollInterval)) {
      std::optional<v1::Report> report;
      std::string doing;
      lab_.thread().Ask([&](LabState& lab) {
        const ProfileJobs::Entry* entry = lab.profile_jobs.Find(id);
        if (entry == nullptr) {
          throw Error(ErrorCode::kUnavailable,
                      "the coordinator could not write for a while, and lost the job; try again");
        }
        report = entry->report;
        if (report) return;
        doing = lab.status.Describe(entry->device).status();
        if (lab.scheduler.Find(id) != nullptr) return;
        if (const std::string why = WhyUnavailable(lab, entry->device); !why.empty()) {
          throw Error(ErrorCode::kFailedPrecondition, fmt::format("{} {}", result_.device(), why));
        }
        doing = "waiting for its round or job to end";
      });
      if (report) return *std::move(report);
      Tell(fmt::format("{} on {}: {}", ArmAt(plan_.campaign, plan_.arms[index]).name(),
                       result_.device(), doing));
    }
  }

  NamedProfile Take(std::uint32_t index, v1::Report report) {
    const v1::Arm& arm = ArmAt(plan_.campaign, index);
    if (report.ending() != v1::ENDING_FINISHED || !report.has_profile()) {
      const std::optional<Diagnosis> diagnosis =
          Diagnose(plan_.campaign, {.workload = plan_.workload, .arm = index}, report);
      throw Error(ErrorCode::kFailedPrecondition,
                  fmt::format("{} could not be profiled on {} ({}); `paddock attempt {}` has the "
                              "evidence",
                              arm.name(), result_.device(),
                              diagnosis ? diagnosis->Line() : "the page sent no profile",
                              report.attempt_id()));
    }
    v1::ProfiledArm& about = *result_.add_arms();
    about.set_arm(arm.name());
    about.set_attempt_id(report.attempt_id());
    about.set_engine(Joined({EngineOf(plan_.campaign, arm).name(), report.engine().engine_version(),
                             report.engine().variant()},
                            " "));
    about.set_browser(Joined({report.browser().name(), report.browser().version()}, " "));
    about.set_prompt_tokens(report.profile().prompt_tokens());
    about.set_decode_tokens(report.profile().decode_tokens());
    *about.mutable_notes() = report.profile().notes();
    return {.arm = arm.name(), .profile = std::move(*report.mutable_profile())};
  }

  void Answer(const std::vector<NamedProfile>& profiles) {
    result_.set_campaign_id(plan_.id);
    result_.set_workload(WorkloadAt(plan_.campaign, plan_.workload).name());
    for (v1::ProfileRow& row : ProfileRows(profiles)) *result_.add_rows() = std::move(row);
    v1::ProfileArmsResponse response;
    *response.mutable_result() = result_;
    send_(response);
    const std::string trace = TraceJson(profiles);
    for (std::size_t sent = 0; sent < trace.size(); sent += kChunkBytes) {
      response.set_trace(trace.substr(sent, kChunkBytes));
      send_(response);
    }
  }

  Lab& lab_;
  const v1::ProfileArmsRequest& request_;
  const std::function<void(const v1::ProfileArmsResponse&)>& send_;
  const std::function<void()>& check_;
  ProfilePlan plan_;
  std::vector<std::string> attempts_;
  v1::ProfileResult result_;
};

}  // namespace

void ProfileArms(Lab& lab, const Actor& actor, const v1::ProfileArmsRequest& request,
                 const std::function<void(const v1::ProfileArmsResponse&)>& send,
                 const std::function<void()>& check) {
  Profiler(lab, request, send, check).Run(actor);
}

}  // namespace paddock
