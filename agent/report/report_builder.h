#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "agent/os/energy_counter.h"
#include "paddock/v1/report.pb.h"

namespace paddock::agent {

using PhaseCallback = std::function<void(const v1::PhaseStart&)>;

// A report in the making. Whatever the page sends, the report fits into one message.
class ReportBuilder {
 public:
  explicit ReportBuilder(PhaseCallback on_phase) : on_phase_(std::move(on_phase)) {}

  // For what the agent itself observes.
  v1::Report& report() { return report_; }
  [[nodiscard]] bool has_ended() const { return report_.ending() != v1::ENDING_UNSPECIFIED; }

  void StartPhase(v1::Phase phase, std::uint32_t run = 0);
  // A PageEvent as it came. It may end the attempt.
  void AddPageMessage(const std::string& message);
  // The first ending stands.
  void End(v1::Ending ending, const std::string& detail = "");
  // For a fault of the lab's that may be what caused the ending so far.
  void Overrule(v1::Ending ending, const std::string& detail);
  // These are blanked out wherever a URL may be quoted.
  void Hide(std::vector<std::string> secrets) { secrets_ = std::move(secrets); }

  // Runs get their energy from this counter, which must outlive the builder.
  void MeterRuns(EnergyCounter& counter) { energy_counter_ = &counter; }

  // Reading takes a while, so it waits for the last run.
  void MeterMemory(std::uint32_t last_run, std::function<std::uint64_t()> read) {
    last_run_ = last_run;
    read_memory_ = std::move(read);
  }

  // `complete` adds the device's state to each sample of a sustained load, as it comes.
  void MeterLoad(std::function<void(v1::LoadSample&)> complete) {
    complete_sample_ = std::move(complete);
  }

  // The attempt ends as soon as `object` gives a reason against the page's adapter.
  void VetAdapter(std::function<std::string(const v1::GpuAdapter&)> object) {
    object_to_adapter_ = std::move(object);
  }

  // Call once.
  v1::Report Finish();

 private:
  void Add(v1::PageEvent event);
  void CheckAdapter();
  void MeterPhase(v1::Phase phase);
  void AddRun(v1::Run run);
  void AddLoadSample(const v1::LoadSample& sent);
  void AddConsoleLine(v1::ConsoleLine line);
  [[nodiscard]] std::string WithoutSecrets(const std::string& text) const;

  PhaseCallback on_phase_;
  v1::Report report_;
  std::vector<std::string> secrets_;
  std::function<std::string(const v1::GpuAdapter&)> object_to_adapter_;
  EnergyCounter* energy_counter_ = nullptr;
  bool metering_ = false;
  std::uint32_t last_run_ = 0;
  std::function<std::uint64_t()> read_memory_;
  std::function<void(v1::LoadSample&)> complete_sample_;
  std::size_t page_bytes_ = 0;
  std::deque<v1::ConsoleLine> last_console_lines_;
  std::size_t dropped_console_lines_ = 0;
};

}  // namespace paddock::agent
