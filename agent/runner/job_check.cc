#include "agent/runner/job_check.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "proto/base/error.h"
#include "proto/wire/bundle.h"
#include "proto/wire/digest.h"
#include "proto/wire/file_tree.h"

namespace paddock::agent {
namespace {

constexpr std::int64_t kLongestWaitSeconds = std::int64_t{365} * 24 * 60 * 60;
// It is copied into the report, which must fit one message.
constexpr std::size_t kMaxReferenceBytes = std::size_t{128} << 10;

void Require(bool holds, std::string_view what) {
  if (!holds) throw Error(ErrorCode::kInvalidArgument, fmt::format("the job has a bad {}", what));
}

bool IsWebUrl(const std::string& url) {
  return (url.starts_with("https://") || url.starts_with("http://")) &&
         std::ranges::none_of(url, absl::ascii_iscntrl);
}

bool IsWait(const google::protobuf::Duration& wait) {
  return wait.seconds() >= 0 && wait.nanos() >= 0 && wait.seconds() <= kLongestWaitSeconds;
}

void CheckBundle(const v1::Bundle& bundle) {
  Require(IsSha256Hex(bundle.sha256()), "bundle hash");
  for (const v1::Artifact& file : bundle.files()) {
    Require(IsSha256Hex(file.sha256()), "file hash");
    Require(IsBundlePath(file.name()), fmt::format("file name in a bundle: {:.100}", file.name()));
  }
}

}  // namespace

void CheckJob(const v1::Job& job) {
  Require(IsHex(job.campaign_key(), 32), "campaign key");
  Require(IsWait(job.cooldown()), "cooldown");
  Require(IsWait(job.thermal_patience()), "thermal patience");
  Require(IsWait(job.quiet_patience()), "quiet patience");
  Require(job.page_job().baseline().ByteSizeLong() <= kMaxReferenceBytes, "baseline");
  Require(IsWait(job.timeout()) && (job.timeout().seconds() > 0 || job.timeout().nanos() > 0),
          "timeout");
  if (job.host_engine().empty()) {
    CheckBundle(job.harness());
    Require(std::ranges::count(job.harness().files(), "index.html", &v1::Artifact::name) > 0,
            "harness, with no index.html");
  } else {
    Require(IsBundlePath(job.host_engine()) && job.host_engine().find('/') == std::string::npos &&
                !job.has_harness(),
            "host engine");
  }
  for (const v1::EngineBuild& build : job.page_job().engine_builds()) CheckBundle(build.bundle());
  std::vector<std::string> model_paths;
  for (const v1::ModelLocation& model : job.page_job().model_files()) {
    Require(IsSha256Hex(model.file().sha256()), "model hash");
    Require(!model.has_hub_url() || IsWebUrl(model.hub_url()), "hub address");
    model_paths.push_back(model.file().name());
  }
  Require(!FindStrayPath(model_paths), "path in its model");
  for (const v1::Artifact& file : job.prefetch()) Require(IsSha256Hex(file.sha256()), "file hash");
}

}  // namespace paddock::agent
