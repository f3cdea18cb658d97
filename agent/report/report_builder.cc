#include "agent/report/report_builder.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <utility>

#include "proto/base/proto_time.h"
#include "proto/base/text.h"
#include "proto/client/channel.h"

namespace paddock::agent {
namespace {

constexpr int kConsoleLinesAtEachEnd = 100;
constexpr int kMaxPhases = 1000;
constexpr std::size_t kMaxLineBytes = 2000;
constexpr std::size_t kMaxFailureTextBytes = std::size_t{16} << 10;
// A hundred runs of 16,384 tokens, with this much text each, come to 25 MB.
constexpr std::size_t kMaxRunTextBytes = std::size_t{64} << 10;
// The rest of a message is for the parts that have bounds of their own.
constexpr std::size_t kMaxPageBytes = kMaxMessageBytes - (1 << 20);

std::string Cut(const std::string& text, std::size_t bytes) {
  return ValidUtf8(std::string_view(text).substr(0, bytes));
}

}  // namespace

void ReportBuilder::StartPhase(v1::Phase phase, std::uint32_t run) {
  if (report_.phases_size() == kMaxPhases) report_.mutable_phases()->RemoveLast();
  v1::PhaseRecord& record = *report_.add_phases();
  record.set_phase(phase);
  record.set_run(run);
  *record.mutable_started_at() = ToProto(WallNow());

  v1::PhaseStart start;
  start.set_phase(phase);
  start.set_run(run);
  on_phase_(start);
}

void ReportBuilder::AddPageMessage(const std::string& message) {
  v1::PageEvent event;
  if (!event.ParseFromString(message)) {
    End(v1::ENDING_PAGE_DIED, "the page sent a message that is no PageEvent");
    return;
  }
  event.DiscardUnknownFields();
  if (event.has_run()) event.mutable_run()->set_text(Cut(event.run().text(), kMaxRunTextBytes));
  if (event.has_run() || event.has_environment() || event.has_engine() || event.has_model() ||
      event.has_forced_decoding() || event.has_quality_reference() || event.has_quality_scores() ||
      event.has_load_sample() || event.has_profile()) {
    page_bytes_ += event.ByteSizeLong();
  }
  if (page_bytes_ > kMaxPageBytes) {
    End(v1::ENDING_PAGE_DIED, "the page sent more than a report can hold");
    return;
  }
  Add(std::move(event));
}

void ReportBuilder::Add(v1::PageEvent event) {
  switch (event.event_case()) {
    case v1::PageEvent::kPhaseStart:
      MeterPhase(event.phase_start().phase());
      StartPhase(event.phase_start().phase(), event.phase_start().run());
      break;
    case v1::PageEvent::kEnvironment:
      report_.mutable_environment()->Swap(event.mutable_environment());
      CheckAdapter();
      break;
    case v1::PageEvent::kEngine:
      report_.mutable_engine()->Swap(event.mutable_engine());
      break;
    case v1::PageEvent::kModel:
      report_.mutable_model()->Swap(event.mutable_model());
      break;
    case v1::PageEvent::kRun:
      AddRun(std::move(*event.mutable_run()));
      break;
    case v1::PageEvent::kForcedDecoding:
      report_.mutable_forced_decoding()->Swap(event.mutable_forced_decoding());
      break;
    case v1::PageEvent::kQualityReference:
      report_.mutable_quality_reference()->Swap(event.mutable_quality_reference());
      break;
    case v1::PageEvent::kQualityScores:
      report_.mutable_quality_scores()->Swap(event.mutable_quality_scores());
      break;
    case v1::PageEvent::kProfile:
      report_.mutable_profile()->Swap(event.mutable_profile());
      break;
    case v1::PageEvent::kLoadSample:
      AddLoadSample(event.load_sample());
      break;
    case v1::PageEvent::kConsole:
      AddConsoleLine(event.console());
      break;
    case v1::PageEvent::kFailure: {
      v1::PageFailure& failure = *report_.mutable_page_failure();
      failure = event.failure();
      failure.set_message(Cut(WithoutSecrets(failure.message()), kMaxFailureTextBytes));
      failure.set_stack(Cut(WithoutSecrets(failure.stack()), kMaxFailureTextBytes));
      End(v1::ENDING_PAGE_FAILED);
      break;
    }
    case v1::PageEvent::kFinished:
      End(v1::ENDING_FINISHED);
      break;
    case v1::PageEvent::kAlive:
    case v1::PageEvent::EVENT_NOT_SET:
      break;
  }
}

void ReportBuilder::CheckAdapter() {
  if (!object_to_adapter_ || !report_.environment().has_adapter()) return;
  const std::string objection = ValidUtf8(object_to_adapter_(report_.environment().adapter()));
  if (objection.empty()) return;
  // As the page itself fails on an adapter that it can't accept.
  report_.mutable_page_failure()->set_kind(v1::PageFailure::KIND_NO_USABLE_GPU);
  report_.mutable_page_failure()->set_message(objection);
  End(v1::ENDING_PAGE_FAILED, "the agent refused the page's adapter");
}

void ReportBuilder::MeterPhase(v1::Phase phase) {
  if (energy_counter_ == nullptr || phase == v1::PHASE_DECODE) return;
  // Any other phase after prefill is untimed work, such as filling the depth again.
  metering_ = phase == v1::PHASE_PREFILL;
  if (metering_) energy_counter_->Start();
}

void ReportBuilder::AddRun(v1::Run run) {
  run.clear_energy_j();
  // A card's counter would give its idle draw for work that the CPU did.
  const bool emulated = run.gpu_submissions() > 0 && report_.environment().adapter().software();
  if (std::exchange(metering_, false) && !emulated) {
    if (const std::optional<double> joules = energy_counter_->JoulesSinceStart()) {
      run.set_energy_j(*joules);
      report_.set_energy_source(energy_counter_->source());
    }
  }
  *report_.add_runs() = std::move(run);
  if (read_memory_ && std::cmp_equal(report_.runs_size(), last_run_)) {
    report_.set_browser_memory_bytes(read_memory_());
  }
}

void ReportBuilder::AddLoadSample(const v1::LoadSample& sent) {
  v1::LoadSample& sample = *report_.add_load_samples() = sent;
  sample.clear_temperature_c();
  sample.clear_browser_memory_bytes();
  if (complete_sample_) complete_sample_(sample);
}

void ReportBuilder::AddConsoleLine(v1::ConsoleLine line) {
  line.set_text(Cut(WithoutSecrets(line.text()), kMaxLineBytes));
  if (report_.console_size() < kConsoleLinesAtEachEnd) {
    *report_.add_console() = std::move(line);
    return;
  }
  last_console_lines_.push_back(std::move(line));
  if (last_console_lines_.size() > kConsoleLinesAtEachEnd) {
    last_console_lines_.pop_front();
    ++dropped_console_lines_;
  }
}

void ReportBuilder::End(v1::Ending ending, const std::string& detail) {
  if (!has_ended()) Overrule(ending, detail);
}

void ReportBuilder::Overrule(v1::Ending ending, const std::string& detail) {
  report_.set_ending(ending);
  report_.set_ending_detail(Cut(Printable(WithoutSecrets(detail)), kMaxLineBytes));
}

v1::Report ReportBuilder::Finish() {
  if (dropped_console_lines_ > 0) {
    report_.add_console()->set_text(fmt::format("[{} lines left out]", dropped_console_lines_));
  }
  for (v1::ConsoleLine& line : last_console_lines_) *report_.add_console() = std::move(line);
  report_.mutable_browser()->set_log(WithoutSecrets(report_.browser().log()));
  *report_.mutable_ended_at() = ToProto(WallNow());
  return std::move(report_);
}

std::string ReportBuilder::WithoutSecrets(const std::string& text) const {
  std::string result = text;
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, "HIDDEN"}}, &result);
  return result;
}

}  // namespace paddock::agent
