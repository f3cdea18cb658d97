#include "coordinator/cli/commands/demo.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/views/terminal.h"
#include "proto/base/error.h"

namespace paddock {

DemoModels::DemoModels(const LabClient& lab) {
  std::string why;
  try {
    const v1::Plan plan = lab.Plan(Campaign());
    const auto& models = plan.campaign().models();
    const auto unusable = std::ranges::find_if(models, &v1::Model::has_problem);
    if (unusable == models.end()) return;
    why = unusable->problem().detail();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    why = error.what();
  }
  Say(
      fmt::format("The hub does not serve SmolLM2-135M-Instruct as GGUF here ({}), so a synthetic "
                  "model of its shape takes its place.",
                  why.substr(0, why.find(';'))));
  synthetic_ = true;
}

std::string DemoModels::Reference(const std::string& quant) const {
  return synthetic_
             ? "synthetic:135m/" + quant
             : fmt::format("hf:bartowski/SmolLM2-135M-Instruct-GGUF/SmolLM2-135M-Instruct-{}.gguf",
                           quant);
}

v1::CampaignFile DemoModels::Campaign() const {
  std::string text = R"(name = "demo"
rounds = 3
runs = 3
cooldown = "1s"
timeout = "3m"

[[workload]]
name = "chat"
prompt = "Explain tides to a child."
max_tokens = 16
)";
  for (const char* backend : {"cpu", "webgpu"}) {
    for (const char* quant : {"Q4_0", "Q8_0"}) {
      text += fmt::format("\n[[arm]]\nname = \"{0}/{1}\"\nmodel = \"{2}\"\nbackend = \"{1}\"\n",
                          quant, backend, Reference(quant));
    }
  }
  v1::CampaignFile file;
  file.set_name("demo.toml");
  file.set_content(text);
  return file;
}

}  // namespace paddock
