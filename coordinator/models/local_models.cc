#include "coordinator/models/local_models.h"

#include <fmt/core.h>

#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "proto/base/text.h"
#include "proto/wire/file_tree.h"

namespace paddock {
namespace {

void Attach(const v1::LocalModel& local, const ArtifactFolder* uploads, const Place& place,
            v1::Model& model) {
  if (local.has_problem()) {
    model.mutable_problem()->set_ending(v1::ENDING_MODEL_UNSUPPORTED);
    model.mutable_problem()->set_detail(
        ValidUtf8(local.problem().detail().substr(0, kMaxReferenceBytes)));
    uploads = nullptr;
  }
  std::vector<std::string> paths;
  for (const v1::Artifact& file : local.files()) {
    if (uploads != nullptr &&
        (!uploads->Has(file.sha256()) ||
         std::filesystem::file_size(uploads->PathOf(file.sha256())) != file.size_bytes())) {
      place.Refuse(fmt::format("the lab has no file \"{}\" of that hash and size; upload it first",
                               file.name()));
    }
    paths.push_back(file.name());
  }
  if (const std::optional<std::string> stray = FindStrayPath(paths)) {
    place.Refuse(fmt::format(
        R"(a file of "{}" can't be named "{}"; give each its own path within the model's folder)",
        model.reference(), *stray));
  }
  *model.mutable_files() = local.files();
}

}  // namespace

void AttachLocalModels(const v1::CampaignFile& file, const ArtifactFolder* uploads,
                       ParsedCampaign& parsed) {
  for (int index = 0; index < parsed.campaign.models_size(); ++index) {
    v1::Model& model = *parsed.campaign.mutable_models(index);
    if (!IsLocal(model)) continue;
    const Place& place = parsed.model_places.at(index);
    const auto local = file.local_models().find(model.reference());
    if (local == file.local_models().end() || local->second.files().empty()) {
      place.Refuse(fmt::format("`model` \"{}\" is a path; list its files in local_models",
                               model.reference()));
    }
    Attach(local->second, uploads, place, model);
  }
}

}  // namespace paddock
