#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <memory>
#include <optional>
#include <system_error>

#include "coordinator/cli/commands.h"
#include "coordinator/cli/results_view.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/error.h"
#include "proto/common/json_file.h"

namespace paddock {
namespace {

std::string NumberOrDash(bool known, std::uint32_t number) {
  return known ? std::to_string(number) : "-";
}

std::vector<std::string> RunCells(const v1::RunRecord& record) {
  std::string note = record.excluded_reason();
  if (!record.error_message().empty()) {
    note = fmt::format("{}{}: {}", note, record.error_cause(), record.error_message());
  }
  return {
      record.device(),
      NumberOrDash(record.has_position(), record.position()),
      record.workload(),
      record.check().empty() ? NumberOrDash(record.has_round(), record.round()) : record.check(),
      record.arm(),
      NumberOrDash(record.has_run(), record.run()),
      record.regime(),
      record.has_decode_tok_s() ? FormatRate(record.decode_tok_s()) : "-",
      record.has_prefill_tok_s() ? FormatRate(record.prefill_tok_s()) : "-",
      record.status(),
      fmt::format("{}", fmt::join(record.flags(), " ")),
      note};
}

}  // namespace

void WithCampaign(const LabFolder& folder, const std::string& campaign,
                  const std::function<void(const LabClient&)>& read) {
  try {
    WithLab(folder, Need::kExistingData, [&](LabSession& session) { read(session.client()); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound || !campaign.empty()) throw;
    Say(fmt::format("Nothing to show: {}.", error.what()));
  }
}

void PrintResultRows(const std::vector<v1::ResultRow>& rows, Format format) {
  if (IsForPeople(format)) {
    Print(RenderResults(rows, format));
  } else {
    PrintForPrograms(rows, format);
  }
}

void PrintResults(const LabFolder& folder, const std::string& campaign, Format format) {
  std::vector<v1::ResultRow> rows;
  WithCampaign(folder, campaign, [&](const LabClient& lab) { rows = lab.Results(campaign); });
  PrintResultRows(rows, format);
}

void PrintRuns(const LabFolder& folder, const std::string& campaign, Format format) {
  // There may be millions, and a pager must not keep the lab from others, so they wait in a file.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool(nullptr, std::fclose);
  std::optional<Listing> listing;
  const auto start_over = [&] {
    spool.reset(std::tmpfile());
    if (!spool) {
      throw std::system_error(errno, std::generic_category(), "can't make a temporary file");
    }
    listing = Listing(format, *v1::RunRecord::descriptor(),
                      {"device", ">position", "workload", ">round", "arm", ">run", "regime",
                       ">decode tok/s", ">prefill tok/s", "status", "flags", "not counted because"},
                      spool.get());
  };
  start_over();
  WithCampaign(folder, campaign, [&](const LabClient& lab) {
    start_over();
    lab.Runs(campaign,
             [&](const v1::RunRecord& record) { listing->Add(record, RunCells(record)); });
  });
  listing->Finish();

  if (std::fseek(spool.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  std::string chunk(kChunkBytes, '\0');
  while (std::feof(spool.get()) == 0 && std::ferror(spool.get()) == 0) {
    Print({chunk.data(), std::fread(chunk.data(), 1, chunk.size(), spool.get())});
  }
  if (std::ferror(spool.get()) != 0) throw std::system_error(errno, std::generic_category());
}

void PrintAttempt(const LabFolder& folder, const std::string& attempt_id) {
  v1::GetAttemptResponse attempt;
  WithLab(folder, Need::kExistingData,
          [&](LabSession& session) { attempt = session.client().Attempt(attempt_id); });
  Print(ToJson(attempt));
}

void PrintCampaigns(const LabFolder& folder, Format format) {
  v1::ListCampaignsResponse response;
  WithCampaign(folder, "", [&](const LabClient& lab) { response = lab.Campaigns(); });
  Listing listing(
      format, *v1::CampaignSummary::descriptor(),
      {">id", "name", "state", "submitted", ">measured", ">failed", ">not run", ">pending"});
  for (const v1::CampaignSummary& campaign : response.campaigns()) {
    google::protobuf::Timestamp submitted = campaign.submitted_at();
    submitted.clear_nanos();
    const bool has_jobs = campaign.imported_records() == 0;
    listing.Add(
        campaign,
        {std::to_string(campaign.id()), campaign.name(), campaign.state(),
         google::protobuf::util::TimeUtil::ToString(submitted),
         NumberOrDash(has_jobs, campaign.measured()), NumberOrDash(has_jobs, campaign.failed()),
         NumberOrDash(has_jobs, campaign.not_run()), NumberOrDash(has_jobs, campaign.pending())});
  }
  listing.Finish();
}

void PrintDevices(const LabFolder& folder, Format format) {
  v1::ListDevicesResponse response;
  WithCampaign(folder, "", [&](const LabClient& lab) { response = lab.Devices(); });
  Listing listing(format, *v1::Device::descriptor(), {"device", "class", "state", "browsers"});
  for (const v1::Device& device : response.devices()) {
    std::vector<std::string> browsers;
    for (const v1::InstalledBrowser& browser : device.description().browsers()) {
      browsers.push_back(fmt::format("{} {}", browser.name(), browser.version()));
    }
    listing.Add(device, {device.name(), device.description().device_class(), device.state(),
                         fmt::format("{}", fmt::join(browsers, ", "))});
  }
  listing.Finish();
}

void PrintInvite(const LabFolder& folder, Format format) {
  const v1::CreateInviteResponse invite = LabSession(folder, Need::kServe).client().Invite();
  Say(fmt::format("This adds one computer to the lab at {}, within 24 hours. Run it there:",
                  folder.path.string()));
  Print(IsForPeople(format) ? fmt::format("paddock-agent join {}\n", invite.token())
                            : ToJson(invite));
}

}  // namespace paddock
