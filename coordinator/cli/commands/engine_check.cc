#include "coordinator/cli/commands/engine_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "coordinator/campaign/spec/settings.h"
#include "coordinator/cli/commands/best_backend.h"
#include "coordinator/cli/commands/campaign_run.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/results/flags.h"
#include "coordinator/results/run_kinds.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

v1::CampaignFile EngineCheckFile(const Invocation& call) {
  v1::CampaignFile file;
  file.set_name("engine-check");
  file.set_content(R"(rounds = 1
runs = 2
cooldown = "0s"
consistency_tokens = 32
devices = { per_class = 1 }
workload = { prompt = "Explain tides to a child.", max_tokens = 16 }
)");
  file.add_overrides("engine=" + QuotedToml(call.Text("NAME")));
  file.add_overrides("model=" + QuotedToml(call.Text("MODEL")));
  if (call.Has("--backend")) file.add_overrides("backend=" + call.Text("--backend"));
  for (const std::string& text : call.Texts("--set")) file.add_overrides(text);
  return file;
}

// `before` is the record that came before it.
std::string FaultIn(const v1::RunRecord& run, const v1::RunRecord& before) {
  if (StatusOf(run) == RunStatus::kFailed) {
    return fmt::format("It failed in {}: {}", run.error_phase(), run.error_message());
  }
  if (StatusOf(run) != RunStatus::kOk) return "It was not run: " + run.error_message();
  if (run.n_eval() + 1 != run.subject().max_tokens()) {
    return fmt::format("It made {} tokens, and must make all {}, past any end of text.",
                       run.n_eval() + 1, run.subject().max_tokens());
  }
  if (Has(flag::kInvalidRun, run)) {
    return "Its `promptTokens` is 0 or is not the number of its `promptTokenIds`, or a time is 0.";
  }
  if (Has(flag::kInconsistent, run)) return "Its output is not what the model gives on the CPU.";
  if (run.run() == 2 && run.attempt_id() == before.attempt_id() &&
      (run.text() != before.text() || run.n_p_eval() != before.n_p_eval())) {
    return "Two runs gave different text. Each must be greedy, and start from an empty cache.";
  }
  return "";
}

void DescribeSoundRun(const v1::RunRecord& run) {
  Print(fmt::format("{} read {} tokens and wrote: {}\n", run.device(), run.n_p_eval(),
                    Printable(run.text())));
  std::vector<std::string> lacks;
  if (!run.has_ttft_ms()) lacks.emplace_back("token times, and so the clock that engines share");
  if (!run.has_peak_memory_bytes()) lacks.emplace_back("peak_memory_bytes");
  if (!run.has_agreement_rate()) lacks.emplace_back("a check of its output");
  if (!lacks.empty()) Print(fmt::format("Its rows will lack {}.\n", fmt::join(lacks, "; ")));
}

void CheckEngine(const Invocation& call) {
  const CampaignSource source = ReadCampaignSource(EngineCheckFile(call));
  Submission submission;
  const auto start = [&](const LabSession& session) {
    return submission.Submit(session.client(), call.folder(), [&] {
      CampaignSource filled = source;
      if (call.Has("--backend")) return filled;
      for (const std::string& text : BestBackend(session.client().Devices()).Defaults()) {
        filled.file.add_defaults(text);
      }
      return filled;
    });
  };
  std::vector<v1::RunRecord> runs;
  RunCampaign(call.folder(), {start, [&](const LabClient& lab, const std::string& id) {
                                runs.clear();
                                lab.Runs(id,
                                         [&](const v1::RunRecord& run) { runs.push_back(run); });
                              }});
  std::set<std::string> faults;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const std::string fault = FaultIn(runs[at], runs[at == 0 ? 0 : at - 1]);
    if (fault.empty() && runs[at].run() == 2) DescribeSoundRun(runs[at]);
    if (!fault.empty() && faults.insert(fault).second) Print(Printable(fault) + "\n");
  }
  if (!faults.empty() || runs.empty()) {
    throw Error(ErrorCode::kInternal,
                fmt::format("the engine did not pass; `{}` has any stack and console",
                            call.folder().Command("failures engine-check")));
  }
  Print("The engine passed.\n");
}

}  // namespace

Command EngineCheckCommand() {
  return {.name = "check",
          .about = "Run an engine briefly, and say what its adapter does wrong",
          .parameters = {{.name = "NAME", .about = "The engine", .required = true},
                         {.name = "MODEL", .about = "A model that it takes", .required = true},
                         {.name = "--backend",
                          .about = "Which to try (default: the device's best)",
                          .choices = {"webgpu", "cpu"}},
                         SetOption()},
          .run = CheckEngine,
          .examples = {"paddock engines check my-app model.gguf --backend cpu"}};
}

}  // namespace paddock
