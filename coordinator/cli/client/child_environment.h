#pragma once

#include "proto/base/process.h"

namespace paddock {

// For a program that the command starts: our own, without the hub's token.
inline EnvironmentVariables ChildEnvironment() {
  EnvironmentVariables environment = CurrentEnvironment();
  environment.erase("HF_TOKEN");
  return environment;
}

}  // namespace paddock
