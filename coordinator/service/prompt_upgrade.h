#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace paddock {

// Earlier versions left chat templates to the devices, and pinned no prompts. A campaign of theirs
// keeps its own harness, but an engine on the host is today's, and needs the text. This adds it to
// those that are unfinished. Call it before the lab's thread reads them. A campaign that can't
// have it is logged, and keeps the lab from nothing else.
void AddPromptsToOldCampaigns(const std::filesystem::path& lab_folder,
                              const std::function<void(const std::string&)>& log);

}  // namespace paddock
