#pragma once

#include <string>

#include "coordinator/campaign/spec/settings.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

struct NamedBuild {
  // What the campaign's rows call it.
  std::string alias;
  // The lab's name for it.
  std::string engine;
};

// Has every arm of the file run in both builds, until it is decided whether `head` is worse.
inline void CompareBuilds(const NamedBuild& base, const NamedBuild& head, v1::CampaignFile& file) {
  for (const NamedBuild& build : {base, head}) {
    (*file.mutable_engine_aliases())[build.alias] = build.engine;
  }
  file.add_overrides("engine=" + TomlList({base.alias, head.alias}));
  file.add_overrides("baseline=engine=" + base.alias);
  file.add_overrides("rounds=auto");
  file.add_defaults("cooldown=auto");
  file.add_defaults("max_time=30m");
  // Somebody is waiting, and a laptop that was closed would keep them for a day.
  file.add_defaults("patience=10m");
}

}  // namespace paddock
