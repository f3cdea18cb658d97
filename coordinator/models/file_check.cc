#include "coordinator/models/file_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "proto/base/error.h"

namespace paddock {

namespace fs = std::filesystem;

FileCheck::FileCheck(ArtifactFolder& artifacts, ModelLibrary& models, fs::path share_folder)
    : artifacts_(&artifacts), models_(&models), share_folder_(std::move(share_folder)) {}

std::optional<FileDamage> FileCheck::Check(const v1::Artifact& file, const v1::Model& model,
                                           Clock::time_point since,
                                           const TransferObserver& observer) {
  Finding& finding = [&]() -> Finding& {
    const std::scoped_lock lock(mutex_);
    return findings_[file.sha256()];
  }();
  const std::scoped_lock lock(finding.checking);
  if (finding.at > since) return finding.damage;
  const bool intact = models_->HasIntact(file, observer);
  finding.damage = intact ? std::nullopt : std::optional(Mend(file, model, observer));
  finding.at = Clock::now();
  return finding.damage;
}

FileDamage FileCheck::Mend(const v1::Artifact& file, const v1::Model& model,
                           const TransferObserver& observer) {
  const std::string damaged = fmt::format(
      "the lab's copy of {} (artifacts/{}) was damaged or missing", file.name(), file.sha256());
  const bool of_model = std::ranges::count(model.files(), file.sha256(), &v1::Artifact::sha256) > 0;
  try {
    if (of_model) {
      models_->Mend(model, observer);
    } else {
      CopyInstalled(file);
    }
  } catch (const Error& error) {
    observer.on_tick();
    return {.detail = fmt::format("{}, and can't be replaced now: {}", damaged, error.what())};
  }
  if (artifacts_->Has(file.sha256())) return {.detail = damaged + "; it has been replaced"};
  return {.detail = fmt::format("{}; {}run the campaign file again, which replaces it", damaged,
                                of_model ? "" : "if you built this engine, add it again; "),
          .lost = true};
}

void FileCheck::CopyInstalled(const v1::Artifact& file) {
  std::error_code ignored;
  for (const fs::path& path : fs::recursive_directory_iterator(
           share_folder_, fs::directory_options::follow_directory_symlink, ignored)) {
    if (path.filename() == file.name() && FileSha256Hex(path) == file.sha256()) {
      artifacts_->Add(ReadFile(path));
      return;
    }
  }
}

}  // namespace paddock
