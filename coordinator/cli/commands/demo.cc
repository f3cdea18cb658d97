#include "coordinator/cli/commands/demo.h"

#include <fmt/core.h>

namespace paddock {

v1::CampaignFile DemoCampaign(bool synthetic) {
  std::string text = R"(name = "demo"
rounds = 3
runs = 3
cooldown = "2s"
timeout = "3m"

[[workload]]
name = "chat"
prompt = "Explain tides to a child."
max_tokens = 32
)";
  for (const char* backend : {"cpu", "webgpu"}) {
    for (const char* quant : {"Q4_0", "Q8_0"}) {
      const std::string model =
          synthetic
              ? fmt::format("synthetic:135m/{}", quant)
              : fmt::format("hf:bartowski/SmolLM2-135M-Instruct-GGUF/SmolLM2-135M-Instruct-{}.gguf",
                            quant);
      text += fmt::format("\n[[arm]]\nname = \"{0}/{1}\"\nmodel = \"{2}\"\nbackend = \"{1}\"\n",
                          quant, backend, model);
    }
  }
  v1::CampaignFile file;
  file.set_name("demo.toml");
  file.set_content(text);
  return file;
}

}  // namespace paddock
