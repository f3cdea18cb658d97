#pragma once

#include <vector>

#include "paddock/v1/agent.pb.h"

namespace paddock {

// The files that the job itself needs from the lab, its model's last. They point into it.
inline std::vector<const v1::Artifact*> OwnFiles(const v1::Job& job) {
  std::vector<const v1::Artifact*> files;
  for (const v1::Artifact& file : job.harness().files()) files.push_back(&file);
  for (const v1::EngineBuild& build : job.page_job().engine_builds()) {
    for (const v1::Artifact& file : build.bundle().files()) files.push_back(&file);
  }
  for (const v1::ModelLocation& model : job.page_job().model_files()) {
    if (!model.has_hub_url()) files.push_back(&model.file());
  }
  return files;
}

}  // namespace paddock
