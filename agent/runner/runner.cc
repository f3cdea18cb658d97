#include "agent/runner/runner.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "agent/base/log.h"
#include "agent/cache/arm_caches.h"
#include "agent/os/posix/environment.h"
#include "agent/runner/cooldown.h"
#include "agent/runner/job_check.h"
#include "agent/runner/job_files.h"
#include "agent/runtimes/native/engine_process.h"
#include "agent/runtimes/native/installed.h"
#include "proto/base/json_file.h"
#include "proto/base/platform.h"
#include "proto/base/proto_time.h"
#include "proto/machine/machine_lock.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Phones run side by side, but never while their computer is measured.
std::vector<MachineLock> TakeTurn(const Device& device, ReportBuilder& evidence,
                                  const std::stop_token& stop) {
  if (!device.lock_folder) return {};
  const std::string& key = device.description.key();
  bool waiting = false;
  const auto on_wait = [&] {
    if (std::exchange(waiting, true)) return;
    LogInfo(key + ": waiting for another job, or a build or download, on this computer");
    evidence.StartPhase(v1::PHASE_WAIT);
  };
  std::vector<MachineLock> locks;
  if (device.attached) locks.emplace_back(*device.lock_folder, on_wait, stop, UsingPhone(key));
  locks.emplace_back(*device.lock_folder, on_wait, stop,
                     device.attached ? FeedingPhones() : MeasuringComputer());
  return locks;
}

// Until now a coordinator on this computer has sent files, this job's among them.
std::optional<MachineLock> KeepQuiet(const Device& device, const std::stop_token& stop) {
  if (!device.lock_folder || device.attached) return std::nullopt;
  return MachineLock(*device.lock_folder, [] {}, stop, KeepingQuiet());
}

// From outside, a dead page, a lost session and a dead network look alike, and only the first is
// known to be the arm's failure.
void ExplainLostTouch(const PageNews& news, const Device& device, ReportBuilder& evidence) {
  const v1::Report& report = evidence.report();
  const bool fell_silent = report.ending() == v1::ENDING_TIMED_OUT;
  if (!news.driver_error.empty()) {
    // A page that hangs keeps its driver from answering too.
    const bool hangs = fell_silent && news.fate != PageFate::kSessionLost;
    evidence.Overrule(
        hangs ? v1::ENDING_TIMED_OUT : v1::ENDING_SESSION_LOST,
        fmt::format("{}; asking its driver gave: {}",
                    fell_silent ? report.ending_detail() : "the page's connection closed",
                    news.driver_error));
  } else if (news.fate == PageFate::kGone && fell_silent) {
    evidence.Overrule(v1::ENDING_PAGE_DIED, "the page fell silent, and was then found gone");
  } else if (news.fate == PageFate::kAlive && device.attached) {
    evidence.Overrule(v1::ENDING_LEASE_LOST,
                      "the page lived on, but could no longer be heard; check the device's Wi-Fi");
  }
}

}  // namespace

v1::Report Runner::Run(const v1::Job& job, const PhaseCallback& on_phase,
                       const MovedCallback& on_moved, const std::stop_token& stop) {
  ReportBuilder evidence(on_phase);
  v1::Report& report = evidence.report();
  report.set_attempt_id(job.attempt_id());
  report.set_agent_version(PADDOCK_VERSION);
  report.set_device_class(device_.description.device_class());
  report.mutable_browser()->set_name(job.browser());

  v1::Ending ending_on_error = v1::ENDING_BROWSER_NOT_STARTED;
  try {
    CheckJob(job);
    if (job.page_job().has_baseline()) *report.mutable_baseline() = job.page_job().baseline();
    const Runtime runtime =
        job.host_engine().empty() ? InBrowser(job, evidence, stop) : OnHost(job, evidence, stop);
    const std::vector<MachineLock> locks = TakeTurn(device_, evidence, stop);
    // Under the lock, so that the deleting disturbs no other agent's measurement.
    const absl::Cleanup drop_caches = [&] {
      if (job.last_of_arm() && runtime.cache_root) DeleteArmCaches(*runtime.cache_root, job);
    };

    ending_on_error = v1::ENDING_FETCH_FAILED;
    evidence.StartPhase(v1::PHASE_FETCH);
    const CacheSpace::Claim files = FetchJobFiles(job, artifacts_, report, on_moved, stop);

    ending_on_error = v1::ENDING_BROWSER_NOT_STARTED;
    runtime.prepare();

    ending_on_error = v1::ENDING_FETCH_FAILED;
    const std::optional<MachineLock> quiet = KeepQuiet(device_, stop);
    CoolDown(job, device_, evidence, stop);
    if (runtime.cache_root) RequireRoomForBrowser(*runtime.cache_root, device_.read_disk);

    ending_on_error = v1::ENDING_BROWSER_NOT_STARTED;
    Measure(job, runtime, evidence, stop);
  } catch (const std::exception& error) {
    if (stop.stop_requested()) {
      evidence.End(v1::ENDING_INTERRUPTED);
    } else {
      if (evidence.has_ended()) LogWarning(error.what());
      evidence.End(ending_on_error, error.what());
    }
  }
  return evidence.Finish();
}

void Runner::KeepOnlyCachesOf(const std::set<std::string>& campaign_keys) const {
  for (const std::shared_ptr<Browser>& browser : device_.browsers) {
    if (const auto root = browser->CacheRoot(device_.cache_root)) PruneCaches(*root, campaign_keys);
  }
  if (!device_.description.host_engines().empty()) PruneCaches(device_.cache_root, campaign_keys);
}

Runner::Runtime Runner::InBrowser(const v1::Job& job, ReportBuilder& evidence,
                                  const std::stop_token& stop) {
  Browser& browser = FindBrowser(job.browser());
  v1::Report& report = evidence.report();
  if (!job.stock_browser()) {
    for (const std::string& given : browser.gpu_overrides()) {
      report.mutable_browser()->add_gpu_overrides(given);
    }
  }
  const bool overrides_matter =
      job.page_job().backend() != v1::BACKEND_CPU && !report.browser().gpu_overrides().empty();
  const auto prepare = [&, overrides_matter] {
    browser.RequireStartable(stop);
    if (overrides_matter) stock_offers_.Learn(browser, stop);
  };
  const auto identify = [&, overrides_matter] {
    const std::string version = browser.ReadVersion(stop);
    report.mutable_browser()->set_version(version);
    if (const auto stock = stock_offers_.Of(report.browser()); stock && overrides_matter) {
      *report.mutable_stock_environment() = *stock;
    }
    // Another version, or another origin, would find nothing in them that it can use.
    return fmt::format("{} {} {}", browser.name(), version, site_.origin());
  };
  return {.cache_root = browser.CacheRoot(device_.cache_root),
          .prepare = prepare,
          .identify = identify,
          .run = [&](const fs::path& caches, DisturbanceWatch& disturbance) {
            return RunPage(job, browser, caches, disturbance, evidence, stop);
          }};
}

Runner::Runtime Runner::OnHost(const v1::Job& job, ReportBuilder& evidence,
                               const std::stop_token& stop) {
  const std::string& name = job.host_engine();
  if (std::ranges::count(device_.description.host_engines(), name, &v1::HostEngine::name) == 0) {
    throw Error(ErrorCode::kNotFound, fmt::format("this device has no engine named {}", name));
  }
  v1::Report& report = evidence.report();
  // Each time, as it may be upgraded under a running agent.
  const auto hash = [&] {
    *report.mutable_host_engine() = ReadHostEngine(device_.engine_host.folder / name);
  };
  return {.cache_root = device_.cache_root,
          .prepare = hash,
          .identify = [&] { return fmt::format("{} {}", name, report.host_engine().sha256()); },
          .run = [&](const fs::path& caches,
                     DisturbanceWatch&) { return RunEngine(job, caches, evidence, stop); }};
}

Browser& Runner::FindBrowser(const std::string& name) const {
  for (const std::shared_ptr<Browser>& browser : device_.browsers) {
    if (browser->name() == name) return *browser;
  }
  throw Error(ErrorCode::kNotFound, fmt::format("this device has no browser named {}", name));
}

void Runner::Measure(const v1::Job& job, const Runtime& runtime, ReportBuilder& evidence,
                     const std::stop_token& stop) {
  v1::Report& report = evidence.report();
  evidence.StartPhase(v1::PHASE_LAUNCH);
  const std::string setting = runtime.identify();

  const std::optional<fs::path>& root = runtime.cache_root;
  if (!root) {
    RunMetered(job, runtime, "", evidence);
    return;
  }
  const ArmCaches caches(*root, job, setting);
  // A new profile then doesn't mean that no shader is compiled yet.
  const bool may_find_shaders =
      device_.shares_shader_cache && job.page_job().backend() != v1::BACKEND_CPU;
  if (caches.facts().earlier_launches() > 0 || !may_find_shaders) {
    *report.mutable_caches() = caches.facts();
  }

  DiskWatch disk(caches.folder(), device_.read_disk);
  const absl::Cleanup distrust_a_full_disk = [&] {
    if (!disk.Finish()) return;
    // Nobody knows what they now hold, and so which regime the next job would be in.
    DeleteArmCaches(*root, job);
    if (stop.stop_requested() && !evidence.has_ended()) return;
    evidence.Overrule(v1::ENDING_FETCH_FAILED,
                      fmt::format("the disk of {} was full while the browser ran", root->string()));
  };
  if (RunMetered(job, runtime, caches.folder(), evidence) && report.runs_size() > 0) {
    caches.CountAsFilled();
  }
}

bool Runner::RunMetered(const v1::Job& job, const Runtime& runtime, const fs::path& caches,
                        ReportBuilder& evidence) {
  v1::Report& report = evidence.report();
  const auto counter = std::ranges::find_if(device_.energy_counters, [&](const auto& candidate) {
    return candidate->Covers(job.page_job().backend());
  });
  if (counter != device_.energy_counters.end()) evidence.MeterRuns(**counter);
  if (job.page_job().backend() != v1::BACKEND_CPU) {
    evidence.VetAdapter(device_.object_to_adapter);
  }

  const std::uint64_t earlier_oom_kills = device_.count_oom_kills();
  DisturbanceWatch disturbance(device_, job.page_job().backend());
  const absl::Cleanup read_the_device = [&] {
    disturbance.Finish(report);
    const std::uint64_t oom_kills = std::max(device_.count_oom_kills(), earlier_oom_kills);
    report.set_system_oom_kills(oom_kills - earlier_oom_kills);
    *report.mutable_state_after() = device_.read_state();
  };
  return runtime.run(caches, disturbance);
}

bool Runner::RunEngine(const v1::Job& job, const fs::path& caches, ReportBuilder& evidence,
                       const std::stop_token& stop) {
  const EngineHost& host = device_.engine_host;
  const fs::path job_file = caches / "job.json";
  WriteJsonFile(job_file, job.page_job());
  Command command = {
      .program = host.folder / job.host_engine() / kHostEngineProgram,
      .arguments = {job_file},
      .environment = BrowserEnvironment(host.environment, caches, /*keeps_home=*/kOnMac)};
  for (const v1::ModelLocation& model : job.page_job().model_files()) {
    command.arguments.push_back(artifacts_.folder().PathOf(model.file().sha256()));
  }
  return RunEngineProcess(host.supervisor, std::move(command), FromProto(job.timeout()), evidence,
                          stop);
}

bool Runner::RunPage(const v1::Job& job, Browser& browser, const fs::path& caches,
                     DisturbanceWatch& disturbance, ReportBuilder& evidence,
                     const std::stop_token& stop) {
  v1::Report& report = evidence.report();
  const auto watch = std::make_shared<PageWatch>(limits_, FromProto(job.timeout()));
  const std::shared_ptr<Site> own_site =
      device_.attached ? device_.attached->OpenSite(stop) : nullptr;
  const auto publication = (own_site ? *own_site : site_).Publish(job, artifacts_.folder(), watch);
  evidence.Hide(publication->secrets);
  const std::unique_ptr<RunningBrowser> running =
      browser.Start({.url = publication->page_url,
                     .caches = caches,
                     .on_exit = [watch](const std::string& how) { watch->OnBrowserExit(how); },
                     .stop = stop,
                     .stock = job.stock_browser()});
  const absl::Cleanup end_browser = [&] {
    disturbance.Finish(report);
    running->Kill();
    running->Record(*report.mutable_browser());
  };

  watch->Follow(evidence, stop);
  // While the browser's processes are still there to be counted.
  disturbance.Finish(report);
  if (job.stock_browser() && report.has_environment()) {
    *report.mutable_stock_environment() = report.environment();
  }
  if (watch->lost_touch()) ExplainLostTouch(running->AskAfterPage(), device_, evidence);
  // A browser whose page had the last word is sound enough to save its caches.
  const bool sound =
      report.ending() == v1::ENDING_FINISHED || report.ending() == v1::ENDING_PAGE_FAILED;
  return sound && running->Quit(stop);
}

}  // namespace paddock::agent
