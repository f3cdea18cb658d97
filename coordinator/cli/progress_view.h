// Live progress on standard error.
#pragma once

#include "coordinator/cli/terminal.h"
#include "paddock/v1/lab.pb.h"

namespace paddock {

void ShowTransfer(const v1::Transfer& transfer, LiveLines& lines);
void ShowProgress(const v1::WatchCampaignResponse& progress, LiveLines& lines);

}  // namespace paddock
