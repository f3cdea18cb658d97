#pragma once

#include <filesystem>
#include <string>

#include "paddock/v1/shared.pb.h"

namespace paddock {

// One campaign's views in a single HTML file. It takes what it is given as fit to share.
class ReportPage {
 public:
  // Each device's runs are packed apart, so that the page opens without reading them.
  void AddRuns(const v1::SharedRuns& runs);
  // `table` is for readers that run no scripts.
  [[nodiscard]] std::string Render(const std::filesystem::path& share_folder,
                                   const v1::SharedCampaign& campaign,
                                   const std::string& table) const;

 private:
  std::string runs_;
};

}  // namespace paddock
