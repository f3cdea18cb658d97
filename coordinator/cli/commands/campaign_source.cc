#include "coordinator/cli/commands/campaign_source.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include "coordinator/campaign/spec/campaign_file.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/cli/client/command_chore.h"
#include "coordinator/models/chat/chat_prompts.h"
#include "coordinator/models/formats/gguf_facts.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

fs::path Locate(const std::string& reference, const fs::path& campaign_file) {
  const char* home = std::getenv("HOME");
  if (reference.starts_with("~/") && home != nullptr) return fs::path(home) / reference.substr(2);
  return campaign_file.parent_path() / reference;
}

void RequireFile(const fs::path& path, const Place& place) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && std::ifstream(path).is_open()) return;
  place.Refuse(fmt::format(
      "`model` needs the file {}, which can't be read; a path is relative to the campaign file, "
      "with / between folders, and a hub model starts with hf:",
      path.string()));
}

// Its files, still without their hashes. One that is whole but can't run is left to fail as its own
// arms, as in a sweep of a folder's quantizations.
v1::LocalModel Inspect(const std::vector<fs::path>& parts, const Place& place,
                       PromptFormatter& formatter) {
  v1::Model model;
  for (const fs::path& part : parts) {
    RequireFile(part, place);
    v1::Artifact& file = *model.add_files();
    file.set_name(part.filename());
    file.set_size_bytes(fs::file_size(part));
  }
  const gguf_context_ptr header = InspectModel(
      [&](int part, std::uint64_t offset, std::size_t length) {
        return File::OpenToRead(parts.at(part)).Read(offset, length);
      },
      model);
  if (model.problem().ending() == v1::ENDING_MODEL_DAMAGED) {
    place.Refuse("`model` " + model.problem().detail());
  }
  formatter.Format(header.get(), model);
  v1::LocalModel local;
  *local.mutable_files() = model.files();
  if (model.has_problem()) *local.mutable_problem() = model.problem();
  return local;
}

}  // namespace

CampaignSource ReadCampaignSource(const fs::path& path) {
  CampaignSource source;
  source.file.set_name(ValidUtf8(path.string()));
  source.file.set_content(ReadUpTo(path, kMaxCampaignFileBytes));
  const ParsedCampaign parsed = ParseCampaign(source.file.name(), source.file.content());

  // All are looked at before any is hashed, which takes a while.
  PromptFormatter formatter(parsed.campaign);
  auto& local_models = *source.file.mutable_local_models();
  std::vector<std::pair<std::string, std::vector<fs::path>>> parts_of_models;
  for (int index = 0; index < parsed.campaign.models_size(); ++index) {
    const v1::Model& model = parsed.campaign.models(index);
    if (!IsLocal(model)) continue;
    std::vector<fs::path> parts;
    for (const std::string& part : SplitParts(model.reference())) {
      parts.push_back(Locate(part, path));
    }
    local_models[model.reference()] = Inspect(parts, parsed.model_places.at(index), formatter);
    parts_of_models.emplace_back(model.reference(), std::move(parts));
  }
  Chore chore = CommandChore();
  for (const auto& [reference, parts] : parts_of_models) {
    v1::LocalModel& model = local_models[reference];
    for (int part = 0; part < model.files_size(); ++part) {
      v1::Artifact& file = *model.mutable_files(part);
      file.set_sha256(FileSha256Hex(parts.at(part), chore.StepFor(file.size_bytes())));
      if (!model.has_problem()) source.uploads.emplace_back(parts.at(part), file);
    }
  }
  return source;
}

}  // namespace paddock
