#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddock/v1/enrolment.pb.h"
#include "paddock/v1/lab.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace paddock {

// LabService's calls. Each blocks, and throws the status as an Error. Those that may be long end
// with kCancelled at Ctrl-C.
class LabClient {
 public:
  template <typename Message>
  using Visit = std::function<void(const Message&)>;

  explicit LabClient(const v1::Credentials& credentials);

  // Whether a coordinator of this lab is there. Takes a second at most.
  [[nodiscard]] bool Answers() const;

  // Without `visit`, the jobs are not read.
  v1::Plan Plan(const v1::CampaignFile& file, const Visit<v1::PlannedJob>& visit = {}) const;
  void Upload(const std::filesystem::path& path, const v1::Artifact& artifact,
              const Visit<v1::Transfer>& visit) const;
  [[nodiscard]] std::int64_t Submit(const v1::SubmitCampaignRequest& request,
                                    const Visit<v1::Transfer>& visit) const;
  [[nodiscard]] std::int64_t Resume(const std::string& campaign) const;
  void Watch(const std::string& campaign, const Visit<v1::WatchCampaignResponse>& visit) const;
  [[nodiscard]] std::vector<v1::ResultRow> Results(const std::string& campaign) const;
  [[nodiscard]] std::vector<v1::FailureRow> Failures(const std::string& campaign) const;
  [[nodiscard]] std::vector<v1::Comparison> Comparisons(
      const v1::StreamComparisonsRequest& request) const;
  // Each file is a name and its content.
  [[nodiscard]] v1::ImportRunsResponse Import(
      const std::vector<std::pair<std::string, std::string>>& files) const;
  void PutEngine(const v1::Engine& engine) const;
  [[nodiscard]] v1::ListEnginesResponse Engines() const;
  void Runs(const std::string& campaign, const Visit<v1::RunRecord>& visit) const;
  [[nodiscard]] v1::GetAttemptResponse Attempt(const std::string& attempt_id) const;
  [[nodiscard]] v1::ListCampaignsResponse Campaigns() const;
  [[nodiscard]] v1::ListDevicesResponse Devices() const;
  [[nodiscard]] v1::CreateInviteResponse Invite() const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace paddock
