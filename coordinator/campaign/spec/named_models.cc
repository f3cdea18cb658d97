#include "coordinator/campaign/spec/named_models.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "coordinator/campaign/spec/keys.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/model_reference.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/models/formats/formats.h"
#include "coordinator/models/formats/gguf.h"

namespace paddock {
namespace {

v1::Model ReadMember(const Setting& setting, const ModelFormat& format, const Repositories& hub) {
  if (ReadModelReference(setting).hub().quant() == "*") {
    setting.Refuse("names one model here; put a * in [matrix]");
  }
  v1::Model model = SweepModels(setting, hub, &format).models.front().model;
  // A folder stands for its main file.
  const std::string_view marker = format.names().folder_marker;
  if (IsLocal(model) && !marker.empty() && FindFormat(model.reference()) == nullptr) {
    model.set_reference(fmt::format("{}/{}", model.reference(), marker));
  }
  const bool unresolved = model.has_hub() && model.hub().path().empty();
  if (!unresolved && &FormatOf(model) != &format) {
    setting.Refuse(fmt::format(R"(must name a file such as {}, and not "{}")",
                               format.names().example, model.reference()));
  }
  return model;
}

NamedModel ReadNamedModel(const Setting& table, const Repositories& hub) {
  Words keys = {"name"};
  for (const ModelFormat* format : ModelFormats()) keys.push_back(format->names().id);
  Words all_keys = keys;
  all_keys.emplace_back("reference");
  table.AllowOnly(all_keys, TopLevelKeys());
  const std::optional<Setting> name = table.Find("name");
  if (!name) table.Refuse("has no `name`; add one, for [matrix] and the table to use");
  NamedModel named = {.name = name->Name(kMaxNameBytes), .table = table};
  if (named.name.find_first_of(":/") != std::string::npos || FindFormat(named.name) != nullptr) {
    name->Refuse("would pass for a file's; choose a plain one, such as smol");
  }
  for (const ModelFormat* format : ModelFormats()) {
    if (const std::optional<Setting> file = table.Find(format->names().id)) {
      named.members.push_back({.model = ReadMember(*file, *format, hub), .source = *file});
      named.members.back().model.set_name(named.name);
    }
  }
  if (named.members.empty()) {
    table.Refuse(
        fmt::format("has no file; add any of {}", fmt::join(keys.begin() + 1, keys.end(), ", ")));
  }
  // Paddock's own engine runs it.
  if (const std::optional<Setting> file = table.Find("reference")) {
    named.reference = {.model = ReadMember(*file, GgufFormat(), hub), .source = *file};
  }
  return named;
}

}  // namespace

std::vector<NamedModel> ReadNamedModels(const Setting& file, const Repositories& hub) {
  std::vector<NamedModel> models;
  const std::optional<Setting> tables = file.Find("model");
  if (!tables) return models;
  for (const Setting& table : tables->Items()) {
    if (!table.Literal().empty()) tables->Refuse("belongs under a [matrix] heading");
    NamedModel named = ReadNamedModel(table, hub);
    if (std::ranges::count(models, named.name, &NamedModel::name) > 0) {
      table.place().Refuse(
          fmt::format(R"(two models are named "{}"; give each its own `name`)", named.name));
    }
    models.push_back(std::move(named));
  }
  return models;
}

void AddNamedModel(const NamedModel& named, ParsedCampaign& parsed) {
  v1::Campaign& campaign = parsed.campaign;
  const auto add = [&](const NamedModel::Member& member) {
    *campaign.add_models() = member.model;
    parsed.model_places.push_back(member.source.place());
  };
  const int first = campaign.models_size();
  std::ranges::for_each(named.members, add);
  if (!named.reference) return;
  const int end = campaign.models_size();
  const auto shared = std::ranges::find_if(campaign.models(), [&](const v1::Model& model) {
    return model.reference() == named.reference->model.reference() &&
           IsQualityReference(campaign, model);
  });
  const auto reference = shared - campaign.models().begin();
  if (reference == end) add(*named.reference);
  for (int at = first; at < end; ++at)
    campaign.mutable_models(at)->set_quality_reference(reference);
}

void PairWithFormats(const std::function<bool(const v1::Arm&, const ModelFormat&)>& takes,
                     ParsedCampaign& parsed) {
  v1::Campaign& campaign = parsed.campaign;
  std::map<int, std::uint32_t> new_index;
  for (v1::Arm& arm : *campaign.mutable_arms()) {
    const std::string& name = ModelOf(campaign, arm).name();
    // A name's formats lie together, and the arm has the first.
    for (int at = static_cast<int>(arm.model());
         !name.empty() && at < campaign.models_size() && campaign.models(at).name() == name; ++at) {
      if (!takes(arm, FormatOf(campaign.models(at)))) continue;
      arm.set_model(at);
      break;
    }
    new_index[static_cast<int>(arm.model())] = 0;
    if (const v1::Model& model = ModelOf(campaign, arm); model.has_quality_reference()) {
      new_index[static_cast<int>(model.quality_reference())] = 0;
    }
  }
  google::protobuf::RepeatedPtrField<v1::Model> models;
  std::vector<Place> places;
  for (auto& [old, index] : new_index) {
    index = places.size();
    *models.Add() = std::move(*campaign.mutable_models(old));
    places.push_back(parsed.model_places.at(old));
  }
  for (v1::Arm& arm : *campaign.mutable_arms()) {
    arm.set_model(new_index.at(static_cast<int>(arm.model())));
  }
  for (v1::Model& model : models) {
    if (!model.has_quality_reference()) continue;
    model.set_quality_reference(new_index.at(static_cast<int>(model.quality_reference())));
  }
  campaign.mutable_models()->Swap(&models);
  parsed.model_places = std::move(places);
}

void SharePrompts(const v1::Campaign& campaign, v1::Model& model) {
  if (model.name().empty()) return;
  for (const v1::Model& other : campaign.models()) {
    if (other.name() == model.name() && model.prompts().empty()) {
      *model.mutable_prompts() = other.prompts();
    }
  }
}

}  // namespace paddock
