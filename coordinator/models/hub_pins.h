#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "coordinator/models/hub/hub.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// Where the hub has the pinned model's file with that index.
v1::HubFile HubFileOf(const v1::Model& model, int file);

// Leaves the model with no files, and that problem.
void NoteUnavailable(v1::Ending ending, const Error& cause, v1::Model& model);

// Finds out what a hub model is without downloading it. It remembers the answers for a commit,
// where a file never changes, since `paddock run` plans and then submits. Thread-safe.
class HubPins {
 public:
  // The commit of each repository and revision, so that a push can't fall between a campaign's
  // files.
  using Commits = std::map<std::pair<std::string, std::string>, std::string>;

  // Sets the model's commit, and its files with their hashes and sizes. It gets a `problem` where
  // the hub won't give it, or where its name raises a doubt that its content bears out.
  void Pin(const Hub& hub, Commits& commits, v1::Model& model);

 private:
  v1::Artifact PinFile(const Hub& hub, Commits& commits, v1::HubFile& file);
  void PinTree(const Hub& hub, Commits& commits, v1::Model& model);
  void Inspect(const Hub& hub, v1::Model& model);

  std::mutex mutex_;
  // By URL.
  std::map<std::string, v1::Artifact> pinned_;
  // By the URL of the main file. Absent where the model has none.
  std::map<std::string, std::optional<v1::ModelProblem>> problems_;
};

}  // namespace paddock
