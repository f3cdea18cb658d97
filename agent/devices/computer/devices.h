// Finding what the agent can measure. None of it needs a lab. `folder` is the agent's data folder,
// as an absolute path.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/devices/device.h"

namespace paddock::agent {

// Empty unless a campaign that names no browser would learn nothing of the computer's GPU.
std::string AdviceOnUsualBrowser(const v1::DeviceDescription& host);

// The computer itself, whose class is then kept in `folder`. Throws kFailedPrecondition if a
// setting names a browser that doesn't work.
Device FindHost(const std::filesystem::path& folder, const std::stop_token& stop);

// The same, but nothing is kept. The folders are as for FindDevices().
Device LookAtHost(const std::filesystem::path& folder, const std::filesystem::path& agent_folder,
                  const std::stop_token& stop);

// The computer, and then each phone that is plugged in now, with their browsers and advice. The
// caller holds the computer's lock. `folder` is only for scratch here, and `agent_folder` is the
// one that has the computer's class and what phones trust.
std::vector<Device> FindDevices(const std::filesystem::path& folder,
                                const std::filesystem::path& agent_folder,
                                const std::stop_token& stop);

}  // namespace paddock::agent
