#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/connection/lab_calls.h"
#include "proto/wire/digest.h"

namespace paddock::agent {

// A coordinator's calls, for one thread.
struct FakeLab final : LabCalls {
  v1::Artifact Offer(const std::string& name, const std::string& content) {
    v1::Artifact artifact;
    artifact.set_name(name);
    artifact.set_sha256(Sha256Hex(content));
    artifact.set_size_bytes(content.size());
    files[artifact.sha256()] = content;
    return artifact;
  }

  v1::SubmitReportResponse Submit(const v1::SubmitReportRequest& request,
                                  Clock::time_point /*deadline*/,
                                  const std::stop_token& stop) override {
    if (on_submit) on_submit();
    ThrowIfStopped(stop);
    FailIfPlanned();
    submissions.push_back(request);
    return answer ? answer(request) : v1::SubmitReportResponse();
  }

  // A planned failure comes after half of what is left.
  void Fetch(const std::string& sha256, std::uint64_t offset, const ChunkCallback& on_chunk,
             Clock::time_point /*deadline*/, const std::stop_token& /*stop*/) override {
    if (!files.contains(sha256)) throw Error(ErrorCode::kNotFound, "no such file");
    fetch_offsets.push_back(offset);
    const std::string rest = files[sha256].substr(offset);
    on_chunk(failures.empty() ? rest : rest.substr(0, rest.size() / 2));
    FailIfPlanned();
  }

  void FailIfPlanned() {
    if (failures.empty()) return;
    const ErrorCode code = failures.front();
    failures.pop_front();
    throw Error(code, "planned failure");
  }

  std::map<std::string, std::string> files;
  std::deque<ErrorCode> failures;
  std::function<void()> on_submit;
  std::function<v1::SubmitReportResponse(const v1::SubmitReportRequest&)> answer;
  std::vector<v1::SubmitReportRequest> submissions;
  std::vector<std::uint64_t> fetch_offsets;
};

}  // namespace paddock::agent
