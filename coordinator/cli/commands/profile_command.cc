#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/commands/listing_options.h"
#include "coordinator/cli/commands/output_file.h"
#include "coordinator/cli/views/profile_view.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/output.h"

namespace paddock {
namespace {

// So that no device works for a trace that can't be kept.
void RequireWritable(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  const fs::path place = fs::exists(file) ? file : fs::absolute(file).parent_path() / ".";
  if (fs::is_directory(file) || access(place.c_str(), W_OK) != 0) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("can't write {}; name another file with --trace", file.string()));
  }
}

v1::ProfileArmsRequest ProfileRequestOf(const Invocation& call) {
  v1::ProfileArmsRequest request;
  request.add_arms(call.Text("ARM"));
  if (call.Has("OTHER")) request.add_arms(call.Text("OTHER"));
  request.set_workload(call.Text("--workload"));
  request.set_device(call.Text("--device"));
  request.set_device_class(call.Text("--class"));
  // This also keeps a mistyped --data from making a lab.
  request.set_campaign(std::to_string(AskLab(call.folder(), [&](const LabClient& lab) {
    return lab.Campaign(call.Text("CAMPAIGN")).summary().id();
  })));
  return request;
}

void Profile(const Invocation& call) {
  const RowOrder order = OrderOf<v1::ProfileRow>(call);
  RequireWritable(call.Has("--trace") ? call.Path("--trace") : "profile-ID.json");
  const v1::ProfileArmsRequest request = ProfileRequestOf(call);
  v1::ProfileResult result;
  std::string trace;
  WithLab(call.folder(), Need::kDispatch, [&](LabSession& session) {
    LiveLines lines;
    trace.clear();
    // KeepAlive() may give the session another.
    const LabClient lab = session.client();
    lab.Profile(request, [&](const v1::ProfileArmsResponse& part) {
      if (part.has_result()) result = part.result();
      trace += part.trace();
      if (!part.has_progress()) return;
      session.KeepAlive();
      if (lines.on_terminal()) {
        lines.Show({part.progress()});
      } else {
        lines.Log(part.progress().substr(0, part.progress().rfind(',')), part.progress());
      }
    });
  });

  std::vector<v1::ProfileRow> rows(result.rows().begin(), result.rows().end());
  order.Sort(rows.begin(), rows.end());
  // First, as a reader of the table may leave early.
  SaveForOthers(call.Has("--trace") ? call.Path("--trace").string()
                                    : fmt::format("profile-{}-{:.8}.json", result.campaign_id(),
                                                  result.arms(0).attempt_id()),
                trace);
  Say("That trace opens in Perfetto, at https://ui.perfetto.dev.");
  if (IsForPeople(call.format())) {
    Print(RenderProfile(result, rows, call.format(), call.Has("--all")));
    return;
  }
  PrintForPrograms(rows, call.format());
  for (const std::string& note : NotesOf(result)) Say(note);
}

}  // namespace

Command ProfileCommand() {
  Parameter campaign = CampaignArgument();
  campaign.about = "An id, a name, or NAME~1 for the one before";
  campaign.required = true;
  return {
      .name = "profile",
      .about = "Run a WebGPU arm once more, and show its time by kernel, call and wait",
      .parameters = WithListingOptions(
          {campaign,
           {.name = "ARM",
            .about = "An arm's name, or a part of it that no other has",
            .required = true},
           {.name = "OTHER", .about = "A second arm, to show how it differs from the first"},
           {.name = "--device",
            .about = "The device to run on (default: one of the campaign's)",
            .value = "NAME"},
           {.name = "--class",
            .about = "Run on any device of this class",
            .value = "CLASS",
            .excludes = {"--device"}},
           {.name = "--workload",
            .about = "The workload to run (default: the campaign's first)",
            .value = "NAME"},
           {.name = "--trace",
            .about = "Where to write the trace (default: a new file in this folder)",
            .value = "FILE"},
           {.name = "--all", .about = "Show every kernel and call, and not only the largest"},
           FormatOption()},
          {}),
      .run = Profile,
      .examples = {"paddock profile quants Q4_0", "paddock profile 12 base head --device rack1-03",
                   "paddock profile quants Q4_0 --trace q4.json --format csv"}};
}

}  // namespace paddock
