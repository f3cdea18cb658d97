#include "agent/runner/browser_runtime.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "proto/base/proto_time.h"
#include "proto/base/waiting.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<Browser> FindBrowser(const Device& device, const std::string& name) {
  for (const std::shared_ptr<Browser>& browser : device.runtimes().browsers) {
    if (browser->name() == name) return browser;
  }
  throw Error(ErrorCode::kNotFound, fmt::format("this device has no browser named {}", name));
}

// From outside, a dead page, a lost session and a dead network look alike, and only the first is
// known to be the arm's failure.
void ExplainLostTouch(const PageNews& news, const std::string& link_name, ReportBuilder& builder) {
  const v1::Report& report = builder.report();
  const bool fell_silent = report.ending() == v1::ENDING_TIMED_OUT;
  if (!news.driver_error.empty()) {
    // A page that hangs keeps its driver from answering too.
    const bool hangs = fell_silent && news.fate != PageFate::kSessionLost;
    builder.Overrule(
        hangs ? v1::ENDING_TIMED_OUT : v1::ENDING_SESSION_LOST,
        fmt::format("{}; asking its driver gave: {}",
                    fell_silent ? report.ending_detail() : "the page's connection closed",
                    news.driver_error));
  } else if (news.fate == PageFate::kGone && fell_silent) {
    builder.Overrule(v1::ENDING_PAGE_DIED, "the page fell silent, and was then found gone");
  } else if (news.fate == PageFate::kAlive && !link_name.empty()) {
    builder.Overrule(
        v1::ENDING_LEASE_LOST,
        "the page lived on, but could no longer be heard; check the device's " + link_name);
  }
}

// V8 saves compiled wasm only after 2 s in which it has optimised nothing more. An engine that is
// done sooner would have a slower cold start than a slow one, which a visitor's wouldn't.
void LetChromiumSaveWasm(const v1::Job& job, const v1::Report& report,
                         const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kSaving{2500};
  if (job.last_of_arm() || job.page_job().backend() != v1::BACKEND_WEBGPU ||
      report.runs().empty() || report.caches().earlier_launches_with_a_run() > 0 ||
      !absl::StrContains(report.environment().user_agent(), "Chrome/")) {
    return;
  }
  SleepFor(kSaving, stop);
}

class BrowserRuntime final : public Runtime {
 public:
  BrowserRuntime(const JobContext& context, StockOffers& stock_offers, const PageLimits& limits)
      : context_(context),
        stock_offers_(stock_offers),
        limits_(limits),
        browser_(FindBrowser(context.device, context.job.browser())) {
    for (const std::string& flag : browser_->flags()) {
      context.builder.report().mutable_browser()->add_flags(flag);
    }
    if (context.job.stock_browser()) return;
    for (const std::string& given : browser_->gpu_overrides()) {
      context.builder.report().mutable_browser()->add_gpu_overrides(given);
      overrides_matter_ = context.job.page_job().backend() != v1::BACKEND_CPU;
    }
  }

  [[nodiscard]] std::optional<fs::path> CacheRoot() const override {
    return browser_->CacheRoot(context_.device.runtimes().cache_root);
  }

  void Prepare() override {
    browser_->RequireStartable(context_.stop);
    if (overrides_matter_) stock_offers_.Learn(*browser_, context_.stop);
  }

  std::string Identify() override {
    v1::Report& report = context_.builder.report();
    const std::string version = browser_->ReadVersion(context_.stop);
    report.mutable_browser()->set_version(version);
    if (const auto stock = stock_offers_.Of(report.browser()); stock && overrides_matter_) {
      *report.mutable_stock_environment() = *stock;
    }
    site_ = context_.device.OpenSite(context_.stop);
    // Another version, other flags or another origin may find nothing in them that it can use.
    std::string setting = fmt::format("{} {} {}", browser_->name(), version, site_->origin());
    for (const std::string& flag : browser_->flags()) setting += " " + flag;
    return setting;
  }

  bool Run(const fs::path& caches, DisturbanceWatch& disturbance) override {
    const v1::Job& job = context_.job;
    ReportBuilder& builder = context_.builder;
    v1::Report& report = builder.report();
    // It closes with the browser.
    const std::shared_ptr<Site> site = std::move(site_);
    const auto watch = std::make_shared<PageWatch>(limits_, FromProto(job.timeout()));
    const auto publication = site->Publish(job, context_.files, watch);
    builder.Hide(publication->secrets);
    if (const auto& read = context_.device.sensors().read_browser_memory) {
      builder.MeterMemory(job.page_job().runs(), [read] { return read(MemoryReading::kPeak); });
    }
    const std::unique_ptr<RunningBrowser> running =
        browser_->Start({.url = publication->page_url,
                         .caches = caches,
                         .on_exit = [watch](const std::string& how) { watch->OnBrowserExit(how); },
                         .stop = context_.stop,
                         .stock = job.stock_browser()});
    const absl::Cleanup end_browser = [&] {
      disturbance.Finish(report);
      running->Kill();
      running->Record(*report.mutable_browser());
    };

    watch->Follow(builder, context_.stop);
    // While the browser's processes are still there to be counted.
    disturbance.Finish(report);
    if (job.stock_browser() && report.has_environment()) {
      *report.mutable_stock_environment() = report.environment();
    }
    if (watch->lost_touch()) {
      ExplainLostTouch(running->AskAfterPage(), context_.device.link_name(), builder);
    }
    // A browser whose page had the last word is sound enough to save its caches.
    const bool sound =
        report.ending() == v1::ENDING_FINISHED || report.ending() == v1::ENDING_PAGE_FAILED;
    if (sound && !caches.empty()) LetChromiumSaveWasm(job, report, context_.stop);
    return sound && running->Quit(context_.stop);
  }

 private:
  JobContext context_;
  StockOffers& stock_offers_;
  PageLimits limits_;
  std::shared_ptr<Browser> browser_;
  bool overrides_matter_ = false;
  std::shared_ptr<Site> site_;
};

}  // namespace

std::unique_ptr<Runtime> MakeBrowserRuntime(const JobContext& context, StockOffers& stock_offers,
                                            const PageLimits& limits) {
  return std::make_unique<BrowserRuntime>(context, stock_offers, limits);
}

}  // namespace paddock::agent
