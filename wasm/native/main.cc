// The engine as the agent sees it: `engine JOB MODEL_FILE...` does what a page does for one job.
// JOB is a file with a paddock.v1.PageJob, in protobuf's JSON. See docs/reference/engines.md.

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/generator.h"
#include "engine/log.h"
#include "engine/model.h"
#include "engine/offload.h"
#include "ggml-backend.h"
#include "native/checks.h"
#include "native/cpu_variant.h"
#include "native/events.h"
#include "native/gpu.h"
#include "native/runs.h"

namespace paddock::native {
namespace {

using nlohmann::json;

#ifdef __APPLE__
constexpr const char* kGpuBackend = "BACKEND_METAL";
constexpr const char* kGpuName = "metal";
#else
constexpr const char* kGpuBackend = "BACKEND_VULKAN";
constexpr const char* kGpuName = "vulkan";
#endif

// The files beside the program can't run on this computer, or for this lab.
class UnusableBuild : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns the variant's name.
std::string OpenCpu(const std::filesystem::path& folder) try {
  const CpuVariant variant = BestCpuVariant(folder);
  if (ggml_backend_load(variant.library.c_str()) != nullptr) return variant.name;
  throw std::runtime_error(engine::WithLoggedErrors("can't load " + variant.library.string()));
} catch (const std::runtime_error& error) {
  throw UnusableBuild(error.what());
}

void RequireGpu(const json& job, const std::filesystem::path& folder, char** arguments) {
  const Gpu gpu = OpenGpu(folder / (std::string("libggml-") + kGpuName + ".so"), arguments);
  const json adapter = {
      {"device", gpu.device}, {"description", gpu.description}, {"software", gpu.software}};
  Send("environment", {{"adapter", adapter}});
  if (gpu.software && !job.value("allow_software_gpu", false)) {
    throw engine::NoGpuError("the GPU (" + gpu.description +
                             ") is a software renderer, which needs allow_software_gpu = true");
  }
}

// A CPU job opens no GPU.
void OpenBackends(const json& job, char** arguments) {
  StartPhase("PHASE_PROBE");
  const std::filesystem::path folder = std::filesystem::absolute(arguments[0]).parent_path();
  const std::string cpu_variant = OpenCpu(folder);
  if (IsOnGpu(job)) RequireGpu(job, folder, arguments);
  Send("engine", {{"variant", IsOnGpu(job) ? kGpuName : cpu_variant},
                  {"backend", IsOnGpu(job) ? kGpuBackend : "BACKEND_CPU"},
                  {"engine_version", PADDOCK_ENGINE_VERSION},
                  {"build_config", PADDOCK_BUILD_CONFIG}});
}

engine::Options OptionsOf(const json& job) {
  engine::Options options;
  const json given = job.value("options", json::object());
  for (const auto& [name, value] : given.items()) options.Set(name, value);
  return options;
}

void LoadAndMeasure(const json& job, const std::vector<std::string>& model_files) {
  StartPhase("PHASE_LOAD");
  Clock::time_point start = Clock::now();
  const engine::Model model(
      model_files, IsOnGpu(job) ? engine::Backend::kGpu : engine::Backend::kCpu, OptionsOf(job));
  const engine::Offload offload = engine::InspectOffload(model.get());
  const double weights_ms = MillisecondsSince(start);
  if (IsOnGpu(job) && offload.gpu_layers == 0) {
    throw engine::NoGpuError("none of the " + std::to_string(offload.layers) + " layers of " +
                             model.Description() + " could be put on the GPU");
  }

  const json& asked = job.at("workload");
  const bool is_text = asked.contains("prompt");
  const std::string prompt = job.value("formatted_prompt", "");
  if (is_text && prompt.empty()) {
    throw UnusableBuild("the job has no formatted prompt; update the coordinator and the agent");
  }
  start = Clock::now();
  const engine::Workload workload = {
      .prompt = is_text ? model.Tokenize(prompt)
                        : model.FixedTokens(asked.at("prompt_tokens"), engine::kPromptSeed),
      .depth = asked.value("depth", 0U),
      .max_tokens = asked.at("max_tokens"),
      .rewind = !is_text,
  };
  engine::Generator generator(model, workload, job.value("threads", 1));
  const double load_ms = weights_ms + MillisecondsSince(start);
  json loaded = {{"description", model.Description()},
                 {"load_ms", load_ms},
                 {"layers", offload.layers},
                 {"gpu_layers", offload.gpu_layers},
                 {"context_tokens", generator.context_tokens()},
                 {"formatted_prompt", prompt},
                 {"prompt_token_ids", workload.prompt},
                 {"cpu_weight_bytes", offload.cpu_weight_bytes}};
  Send("model", loaded);
  if (job.contains("baseline")) {
    Force(job.at("baseline"), generator);
    return;
  }
  if (job.contains("quality")) {
    CheckQuality(job.at("quality"), model, generator);
    return;
  }

  MakeRuns(job, model, generator);
  const engine::GraphFacts graphs = generator.Inspect();
  loaded.update({{"flash_attention", graphs.flash_attention},
                 {"cpu_operations", graphs.cpu_operations},
                 {"knows_cpu_operations", true}});
  Send("model", loaded);
}

void RunJob(int count, char** arguments) try {
  engine::CaptureLog([](bool is_error, const std::string& line) {
    Send("console", {{"error", is_error}, {"text", line}});
  });
  ggml_set_abort_callback([](const char* message) {
    SendFailure("KIND_UNSPECIFIED", std::string("the engine stopped: ") + message);
  });
  const json job = json::parse(std::ifstream(arguments[1]));
  OpenBackends(job, arguments);
  LoadAndMeasure(job, {arguments + 2, arguments + count});
  Send("finished", json::object());
} catch (const UnusableBuild& error) {
  SendFailure("KIND_NO_USABLE_BUILD", error.what());
} catch (const engine::NoGpuError& error) {
  SendFailure("KIND_NO_USABLE_GPU", error.what());
} catch (const engine::LoadError& error) {
  SendFailure("KIND_MODEL_REFUSED", error.what());
} catch (const std::exception& error) {
  SendFailure("KIND_UNSPECIFIED", error.what());
}

}  // namespace
}  // namespace paddock::native

// NOLINTNEXTLINE(bugprone-exception-escape): one from reporting a failure has nowhere else to go.
int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: engine JOB MODEL_FILE... (paddock-agent starts this)\n";
    return 2;
  }
  paddock::native::RunJob(argc, argv);
  return EXIT_SUCCESS;
}
