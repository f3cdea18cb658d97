// What both `plan` and `run` say of a plan.
#pragma once

#include <string>

#include "paddock/v1/lab.pb.h"

namespace paddock {

std::string Summary(const v1::Plan& plan);
// The files that are passed over, and the arms that will fail without being tried.
void SayWhatWontRun(const v1::Plan& plan);
// Throws what submitting it would.
void RequireAccepted(const v1::Plan& plan);
// In a few lines, however many they are.
void SayWhoIsLeftOut(const v1::Plan& plan);

}  // namespace paddock
