#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/cli/commands/bench_options.h"
#include "coordinator/cli/commands/best_backend.h"
#include "coordinator/cli/commands/campaign_run.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/cli/views/terminal.h"
#include "coordinator/engines/engines.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/models/formats/onnx.h"
#include "coordinator/results/causes.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/output.h"

namespace paddock {
namespace {

constexpr int kSecondsForEachFigure = 12;

constexpr const char* kQuickLook =
    "This is a quick look: short runs, short rests and few rounds. For figures to publish, write a "
    "campaign file for `paddock run`.";

bool BenchGives(const v1::CampaignFile& file, std::string_view key) {
  return GivesKey({file.overrides().begin(), file.overrides().end()}, key);
}

// The quickstart builds only a variant that has one thread.
bool CanUseThreads(const LabClient& lab, const v1::CampaignFile& file) {
  return !BenchGives(file, "engine") && !BenchGives(file, "variant") &&
         std::ranges::any_of(lab.Engines().engines(), [](const v1::EngineSummary& build) {
           return build.engine() == kBuiltInEngine && build.variant() == "simd";
         });
}

void FillInBench(const LabClient& lab, v1::CampaignFile& file) {
  const BestBackend best(lab.Devices());
  if (!BenchGives(file, "backend")) {
    for (const std::string& text : best.Defaults()) file.add_defaults(text);
  }
  if (CanUseThreads(lab, file)) file.add_defaults(fmt::format("threads={}", best.cpu_threads));
  const v1::Campaign campaign = ParseCampaign(file).campaign;
  const auto is_onnx = [](const v1::Model& model) { return &FormatOf(model) == &OnnxFormat(); };
  if (std::ranges::all_of(campaign.models(), is_onnx)) file.add_defaults("engine=transformers.js");
  // A GPU's runs are short, and its third is often slow, which a median of three warm ones hides.
  if (std::ranges::count(campaign.arms(), v1::BACKEND_CPU, &v1::Arm::backend) ==
      campaign.arms_size()) {
    file.add_defaults("runs=3");
  }
  file.add_defaults(fmt::format(
      "max_time={}s", kSecondsForEachFigure * campaign.arms_size() * campaign.workloads_size()));
}

// Gives the warm rows.
std::vector<v1::ResultRow> MeasureBench(const LabFolder& folder, const CampaignSource& source) {
  Submission submission;
  std::vector<v1::ResultRow> rows;
  const auto start = [&](const LabSession& session) {
    return submission.Submit(session.client(), folder, [&] {
      CampaignSource filled = source;
      FillInBench(session.client(), filled.file);
      return filled;
    });
  };
  RunCampaign(folder, {start, [&](const LabClient& lab, const std::string& id) {
                         rows = lab.Results(id);
                       }});
  std::erase_if(rows, [](const v1::ResultRow& row) { return RegimeOf(row) != Regime::kWarm; });
  std::ranges::for_each(rows, DropUnwantedFigures);
  return rows;
}

bool FoundNoUsableGpu(const v1::ResultRow& row) {
  return row.n() == 0 && std::ranges::count(row.error_causes(), cause::kGpuUnsupported.name) > 0;
}

void Bench(const Invocation& call) {
  CampaignSource source = ReadCampaignSource(BenchCampaign(call));
  std::vector<v1::ResultRow> rows = MeasureBench(call.folder(), source);
  if (!BenchGives(source.file, "backend") && !rows.empty() &&
      std::ranges::all_of(rows, FoundNoUsableGpu)) {
    Say(fmt::format("WebGPU does not work here, so the CPU is measured. `{}` says why.",
                    call.folder().Command("failures bench~1")));
    source.file.add_overrides("backend=cpu");
    rows = MeasureBench(call.folder(), source);
  }
  if (IsForPeople(call.format())) {
    Say("");
    Print(fmt::format("{}\n\n", kQuickLook));
  } else {
    Say(kQuickLook);
  }
  PrintResultRows(rows, call.format());
}

}  // namespace

Command BenchCommand() {
  return {.name = "bench",
          .about = "Take a quick look at how fast a model runs",
          .parameters = BenchParameters(),
          .run = Bench,
          .examples = {
              "paddock bench model.gguf",
              "paddock bench hf:bartowski/SmolLM2-135M-Instruct-GGUF:Q4_0 --backend webgpu,cpu",
              "paddock bench -m model.gguf -p 512 -n 128 -d 0,2048 -r 5"}};
}

}  // namespace paddock
