#include "coordinator/report/report_page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "proto/base/error.h"
#include "proto/base/files.h"

namespace paddock {
namespace {

std::string Html(const std::string& text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string DataBlock(const std::string& attribute, const google::protobuf::Message& message) {
  std::string packed;
  {
    google::protobuf::io::StringOutputStream sink(&packed);
    google::protobuf::io::GzipOutputStream gzip(&sink);
    if (!message.SerializeToZeroCopyStream(&gzip)) {
      throw Error(ErrorCode::kResourceExhausted, "the results are too large for one page");
    }
  }
  return fmt::format("<script type=\"application/gzip\" {}>{}</script>\n", attribute,
                     absl::Base64Escape(packed));
}

}  // namespace

void ReportPage::AddRuns(const v1::SharedRuns& runs) {
  if (runs.records().empty()) return;
  runs_ += DataBlock(fmt::format("data-runs-of=\"{}\"", Html(runs.records(0).device())), runs);
}

std::string ReportPage::Render(const std::filesystem::path& share_folder,
                               const v1::SharedCampaign& campaign, const std::string& table) const {
  return absl::StrReplaceAll(ReadFile(share_folder / "dashboard" / "report.html"),
                             {{"<!--title-->", Html(campaign.campaign().summary().name())},
                              {"<!--table-->", Html(table)},
                              {"<!--data-->", DataBlock("id=\"campaign\"", campaign) + runs_}});
}

}  // namespace paddock
