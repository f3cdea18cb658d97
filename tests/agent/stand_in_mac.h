#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "agent/os/posix/tool.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {

inline constexpr std::chrono::seconds kMacPatience{30};

// A home folder, and scripts in place of Apple's tools.
class StandInMac : public testing::Test {
 protected:
  // `name` is a tool's, or an absolute path.
  void Install(const std::filesystem::path& name, const std::string& script) const {
    const std::filesystem::path path = home_ / "tools" / name;
    MakePrivateFolder(path.parent_path());
    WriteFileDurably(path, "#!/bin/sh\nPATH=/usr/bin:/bin\n" + script);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }

  ScratchFolder folder_;
  std::filesystem::path home_ = std::filesystem::canonical(folder_.path());
  Tools tools_ = {.supervisor = InBuild("tests/mac_supervisor"),
                  .environment = {{"PATH", home_ / "tools"}, {"HOME", home_}}};
};

}  // namespace paddock::agent
