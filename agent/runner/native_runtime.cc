#include "agent/runner/native_runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/os/posix/environment.h"
#include "agent/runtimes/native/engine_process.h"
#include "agent/runtimes/native/installed.h"
#include "proto/base/json_file.h"
#include "proto/base/proto_time.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

class NativeRuntime final : public Runtime {
 public:
  explicit NativeRuntime(const JobContext& context)
      : context_(context),
        host_(context.device.runtimes().engine_host),
        folder_(host_.folder / context.job.host_engine()) {}

  [[nodiscard]] std::optional<fs::path> CacheRoot() const override {
    return context_.device.runtimes().cache_root;
  }

  // Each time, as it may be upgraded under a running agent.
  void Prepare() override {
    *context_.builder.report().mutable_host_engine() = ReadHostEngine(folder_);
  }

  std::string Identify() override {
    return fmt::format("{} {}", context_.job.host_engine(),
                       context_.builder.report().host_engine().sha256());
  }

  bool Run(const fs::path& caches, DisturbanceWatch& /*disturbance*/) override {
    const v1::Job& job = context_.job;
    const fs::path job_file = caches / "job.json";
    WriteJsonFile(job_file, job.page_job());
    Command command = {
        .program = folder_ / kHostEngineProgram,
        .arguments = {job_file},
        .environment = BrowserEnvironment(host_.environment, caches, host_.keeps_home)};
    for (const v1::ModelLocation& model : job.page_job().model_files()) {
      command.arguments.push_back(context_.files.PathOf(model.file().sha256()));
    }
    return RunEngineProcess(host_.supervisor, std::move(command), FromProto(job.timeout()),
                            context_.builder, context_.stop);
  }

 private:
  JobContext context_;
  EngineHost host_;
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Runtime> MakeNativeRuntime(const JobContext& context) {
  const std::string& name = context.job.host_engine();
  const v1::DeviceDescription device = context.device.description();
  if (std::ranges::count(device.host_engines(), name, &v1::HostEngine::name) == 0) {
    throw Error(ErrorCode::kNotFound, fmt::format("this device has no engine named {}", name));
  }
  return std::make_unique<NativeRuntime>(context);
}

}  // namespace paddock::agent
