#include "coordinator/cli/commands/git_repository.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <utility>

#include "coordinator/bisect/names.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/cli/client/child_environment.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

// From what `rev-list --pretty=oneline` printed.
std::vector<v1::BisectCommit> CommitsIn(const std::string& lines) {
  std::vector<v1::BisectCommit> commits;
  for (const auto line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    v1::BisectCommit& commit = commits.emplace_back();
    commit.set_id(parts.first);
    commit.set_subject(ValidUtf8(parts.second.substr(0, kMaxNameBytes)));
  }
  return commits;
}

}  // namespace

GitRepository::GitRepository(const std::filesystem::path& folder)
    : folder_(std::filesystem::absolute(folder)) {
  if (Git({"rev-parse", "--git-dir"})) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("git can't read {}; give a clone of llama.cpp", folder.string()));
}

v1::BisectCommit GitRepository::Commit(const std::string& ref) const {
  const std::optional<std::string> id =
      Git({"rev-parse", "--quiet", "--verify", "--end-of-options", ref + "^{commit}"});
  const std::vector<v1::BisectCommit> commits =
      CommitsIn(id ? Git({"rev-list", "--pretty=oneline", "--max-count=1",
                          std::string(absl::StripAsciiWhitespace(*id)), "--"})
                         .value_or("")
                   : "");
  if (!commits.empty()) return commits.front();
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} has no commit \"{}\"; check the name, or fetch it", folder_.string(), ref));
}

std::vector<v1::BisectCommit> GitRepository::History(const v1::BisectCommit& first,
                                                     const v1::BisectCommit& last) const {
  std::vector<v1::BisectCommit> commits =
      CommitsIn(Git({"rev-list", "--pretty=oneline", "--first-parent", "--reverse", last.id(),
                     "^" + first.id(), "--"})
                    .value_or(""));
  if (commits.empty()) {
    throw Error(ErrorCode::kInvalidArgument, "the good commit must be older than the bad one");
  }
  if (std::ssize(commits) >= kMaxBisectCommits) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("that is over {} commits; start from a later one", kMaxBisectCommits));
  }
  const std::string parent =
      Git({"rev-parse", "--quiet", "--verify", commits.front().id() + "^"}).value_or("");
  if (!parent.starts_with(first.id())) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("the bad commit's first parents don't lead to the good one; {}",
                            parent.empty() ? "in a shallow clone, run `git fetch --unshallow`"
                                           : "they part at " + ShortId(parent) +
                                                 ", so try that as the good one"));
  }
  commits.insert(commits.begin(), first);
  return commits;
}

std::optional<std::string> GitRepository::Git(const std::vector<std::string>& arguments) const {
  ProcessOptions git = {.program = "/usr/bin/env",
                        .arguments = {"git", "-C", folder_},
                        .environment = ChildEnvironment()};
  git.arguments.insert(git.arguments.end(), arguments.begin(), arguments.end());
  // Inside a git hook, these would point git at the caller's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
    git.environment.erase(name);
  ProcessOutput result = RunToEnd(git);
  return result.exit.succeeded() ? std::optional(std::move(result.output)) : std::nullopt;
}

}  // namespace paddock
