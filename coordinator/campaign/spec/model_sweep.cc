#include "coordinator/campaign/spec/model_sweep.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/models/formats/model_tree.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

struct ListedModel : NameHints {
  // Of its main file.
  std::string path;
  // Whether `quant` names this model and no other.
  bool unique = false;

  [[nodiscard]] const std::string& label() const { return unique ? quant : path; }
};

using Listed = std::vector<ListedModel>;

// No engine takes every format, so a repository that has several is swept for the first.
const ModelFormat* FirstFormatAmong(const std::vector<std::string>& paths) {
  for (const ModelFormat* format : ModelFormats()) {
    if (std::ranges::count(paths, format, FindFormat) > 0) return format;
  }
  return nullptr;
}

Listed MainFilesAmong(const std::vector<std::string>& paths, const ModelFormat* wanted) {
  if (wanted == nullptr) wanted = FirstFormatAmong(paths);
  std::map<std::string, const ModelFormat*> main_files;
  for (const std::string& path : paths) {
    const ModelFormat* format = FindFormat(path);
    if (format == nullptr || format != wanted) continue;
    const std::string main_file = format->MainFile(path);
    main_files.emplace(RootOf(path, main_file) / main_file, format);
  }
  Listed files;
  for (const auto& [path, format] : main_files) files.push_back({format->HintsIn(path), path});
  return files;
}

Listed PassedOverAmong(Listed files) {
  std::erase_if(files, [](const ListedModel& file) { return file.fault.empty(); });
  return files;
}

Listed ModelsAmong(Listed files) {
  std::erase_if(files, [](const ListedModel& file) { return !file.fault.empty(); });
  std::map<std::string, int> counts;
  for (const ListedModel& model : files) ++counts[model.quant];
  for (ListedModel& model : files) model.unique = !model.quant.empty() && counts[model.quant] == 1;
  return files;
}

bool HasWord(const std::string& path, const std::string& tag) {
  return RE2::PartialMatch(path, "(?i)(^|[-./])" + RE2::QuoteMeta(tag) + "[-.]");
}

// llama.cpp takes the first path that has the tag as a whole word. That can be UD-Q4_K_M for
// Q4_K_M, so here a model of exactly that quantization goes before the others.
Listed Matching(const Listed& models, const std::string& tag) {
  Listed found;
  std::ranges::copy_if(models, std::back_inserter(found),
                       [&](const ListedModel& model) { return model.quant == tag; });
  if (!found.empty()) return found;
  std::ranges::copy_if(models, std::back_inserter(found),
                       [&](const ListedModel& model) { return HasWord(model.path, tag); });
  return found;
}

template <typename Name>
std::string Join(const Listed& models, const Name& name) {
  constexpr std::size_t kMostShown = 60;
  std::vector<std::string> names;
  for (const ListedModel& model : models) {
    if (names.size() == kMostShown) {
      names.push_back(fmt::format("and {} more", models.size() - kMostShown));
      break;
    }
    names.push_back(Printable(std::invoke(name, model)));
  }
  return absl::StrJoin(names, ", ");
}

// The end of a refusal.
std::string PassedOverText(const Listed& files) {
  const std::string names = Join(PassedOverAmong(files), [](const ListedModel& file) {
    return fmt::format("{} ({})", file.path, file.fault);
  });
  return names.empty() ? "" : "; passed over: " + names;
}

Listed FilesOnHub(const Setting& setting, const v1::Model& asked, const Repositories& hub,
                  const ModelFormat* format) {
  try {
    return MainFilesAmong(hub.list(asked.hub()), format);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    setting.Refuse(fmt::format("\"{}\" can't be looked up: {}", asked.reference(), error.what()));
  }
}

std::string RepositoryOf(const v1::Model& asked) {
  return asked.reference().substr(0, asked.reference().rfind(':'));
}

std::vector<SweptModel> EveryModel(const Setting& reference, const v1::Model& asked,
                                   const Listed& files) {
  std::vector<SweptModel> swept;
  for (const ListedModel& listed : ModelsAmong(files)) {
    v1::Model& model =
        swept.emplace_back(SweptModel{.model = asked, .label = listed.label()}).model;
    // Each is spelled as a campaign file would name it alone.
    model.set_reference(RepositoryOf(asked) + (listed.unique ? ":" : "/") + listed.label());
    model.mutable_hub()->set_path(listed.path);
  }
  if (swept.empty()) {
    reference.Refuse(fmt::format("\"{}\" is in a repository with no {} model; name one that has{}",
                                 asked.reference(), FormatTitles(), PassedOverText(files)));
  }
  return swept;
}

// `by_name` are those that were models until they were inspected.
std::string PathOfQuant(const Setting& reference, const v1::Model& asked, const Listed& files,
                        const Listed& by_name) {
  const std::string& tag = asked.hub().quant();
  Listed found = Matching(ModelsAmong(files), tag);
  // It then fails as its own arm, and the campaign's other arms run.
  if (found.empty()) found = Matching(by_name, tag);
  if (found.empty()) {
    const std::string quants = Join(ModelsAmong(files), &ListedModel::label);
    reference.Refuse(fmt::format(
        "\"{}\" matches no file; the repository has {}{}", asked.reference(),
        quants.empty() ? "no " + FormatTitles() + " model" : quants, PassedOverText(files)));
  }
  if (found.size() > 1) {
    reference.Refuse(fmt::format("\"{}\" matches {} models; write {}/FILE with one of {}{}",
                                 asked.reference(), found.size(), RepositoryOf(asked),
                                 Join(found, &ListedModel::path), PassedOverText(files)));
  }
  return found.front().path;
}

}  // namespace

Sweep SweepModels(const Setting& reference, const Repositories& hub, const ModelFormat* format) {
  v1::Model asked = ReadModelReference(reference);
  const std::string tag = asked.hub().quant();
  if (tag.empty() || !hub.list) return {.models = {{.model = asked}}};

  const auto is_meant = [&](const ListedModel& file) {
    return tag == "*" || file.quant == tag || HasWord(file.path, tag);
  };
  Listed files = FilesOnHub(reference, asked, hub, format);
  const Listed by_name = ModelsAmong(files);
  for (ListedModel& file : files) {
    if (!file.fault.empty() || !file.doubtful || !is_meant(file)) continue;
    v1::HubFile doubtful = asked.hub();
    doubtful.set_path(file.path);
    file.fault = hub.why_unsupported(doubtful);
  }

  Sweep sweep;
  if (tag == "*") {
    sweep.models = EveryModel(reference, asked, files);
  } else {
    asked.mutable_hub()->set_path(PathOfQuant(reference, asked, files, by_name));
    sweep.models = {{.model = asked}};
  }
  for (const ListedModel& file : PassedOverAmong(files)) {
    if (!is_meant(file) || file.path == asked.hub().path()) continue;
    v1::PassedOver& passed = sweep.passed_over.emplace_back();
    passed.set_repository(asked.hub().repository());
    passed.set_path(file.path);
    passed.set_reason(file.fault);
  }
  return sweep;
}

}  // namespace paddock
