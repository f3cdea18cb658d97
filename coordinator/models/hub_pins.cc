#include "coordinator/models/hub_pins.h"

#include <cstdint>
#include <filesystem>
#include <vector>

#include "coordinator/models/formats/formats.h"
#include "coordinator/models/formats/model_tree.h"

namespace paddock {
namespace {

constexpr std::size_t kMaxPinsKept = 20'000;

}  // namespace

v1::HubFile HubFileOf(const v1::Model& model, int file) {
  v1::HubFile place = model.hub();
  place.set_path(RootOf(place.path(), model.files(0).name()) / model.files(file).name());
  return place;
}

void NoteUnavailable(v1::Ending ending, const Error& cause, v1::Model& model) {
  model.clear_files();
  model.clear_hub_urls();
  model.mutable_problem()->set_ending(ending);
  model.mutable_problem()->set_detail(cause.what());
}

void HubPins::Pin(const Hub& hub, Commits& commits, v1::Model& model) {
  try {
    PinTree(hub, commits, model);
    if (FormatOf(model).HintsIn(model.hub().path()).doubtful) Inspect(hub, model);
  } catch (const NotServed& refusal) {
    NoteUnavailable(v1::ENDING_MODEL_NOT_SERVED, refusal, model);
  } catch (const DamagedModel& damage) {
    NoteUnavailable(v1::ENDING_MODEL_DAMAGED, damage, model);
  }
}

v1::Artifact HubPins::PinFile(const Hub& hub, Commits& commits, v1::HubFile& file) {
  const std::pair key(file.repository(), file.revision());
  // The first file is always asked for: the branch may have moved, or access been withdrawn.
  if (const auto commit = commits.find(key); commit != commits.end()) {
    file.set_revision(commit->second);
    const std::scoped_lock lock(mutex_);
    const auto known = pinned_.find(hub.UrlOf(file));
    if (known != pinned_.end()) return known->second;
  }
  v1::Artifact artifact = hub.Pin(file);
  commits[key] = file.revision();
  const std::scoped_lock lock(mutex_);
  if (pinned_.size() == kMaxPinsKept) pinned_.clear();
  pinned_[hub.UrlOf(file)] = artifact;
  return artifact;
}

void HubPins::PinTree(const Hub& hub, Commits& commits, v1::Model& model) {
  const v1::HubFile named = model.hub();
  // The file that was pinned last, at its commit.
  v1::HubFile file;
  const auto pin = [&](const std::filesystem::path& path) {
    file = named;
    file.set_path(path);
    return PinFile(hub, commits, file);
  };
  const auto size = [&](const std::filesystem::path& path) -> std::optional<std::uint64_t> {
    try {
      return pin(path).size_bytes();
    } catch (const NotOnHub&) {
      return std::nullopt;
    }
  };
  const auto read = [&](const std::filesystem::path& path) {
    const std::uint64_t bytes = pin(path).size_bytes();
    return hub.Read(file, 0, bytes);
  };
  const std::vector<std::string> paths = ListModelFiles(named.path(), {.size = size, .read = read});
  const std::filesystem::path root = RootOf(named.path(), paths.front());
  for (const std::string& path : paths) {
    v1::Artifact artifact = pin(root / path);
    artifact.set_name(path);
    *model.add_files() = std::move(artifact);
  }
  model.mutable_hub()->set_revision(file.revision());
}

void HubPins::Inspect(const Hub& hub, v1::Model& model) {
  const std::string url = hub.UrlOf(HubFileOf(model, 0));
  std::unique_lock lock(mutex_);
  if (!problems_.contains(url)) {
    lock.unlock();
    const auto read = [&](int file, std::uint64_t offset, std::size_t length) {
      return hub.Read(HubFileOf(model, file), offset, length);
    };
    v1::Model inspected = model;
    FormatOf(model).Inspect(read, inspected);
    lock.lock();
    if (problems_.size() == kMaxPinsKept) problems_.clear();
    problems_[url] = inspected.has_problem() ? std::optional(inspected.problem()) : std::nullopt;
  }
  if (const auto& problem = problems_.at(url)) *model.mutable_problem() = *problem;
}

}  // namespace paddock
