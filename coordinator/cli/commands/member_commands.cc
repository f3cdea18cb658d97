#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "coordinator/cli/client/lab_session.h"
#include "coordinator/cli/commands/api_bundle.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/long_listing.h"
#include "coordinator/cli/views/phrases.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/json_file.h"
#include "proto/base/output.h"
#include "proto/base/output_format.h"
#include "proto/base/quantities.h"
#include "proto/base/text_table.h"
#include "proto/wire/roles.h"

namespace paddock {
namespace {

constexpr std::int32_t kMostUses = 100'000;
constexpr std::chrono::days kLongestInvite{365};

void RevokeInvite(const Invocation& call) {
  WithLab(call.folder(), Need::kExistingData,
          [&](LabSession& session) { session.client().RevokeInvite(call.Text("--revoke")); });
  Say(fmt::format("That invite to the lab at {} is void. Those who have joined with it stay.",
                  call.folder().Where()));
}

void WriteBundle(const Invocation& call) {
  const std::string role = call.Text("--role");
  if (role == kAgentRole) {
    throw Error(ErrorCode::kInvalidArgument,
                "a bundle is for a person; add --role viewer, or --role operator");
  }
  const std::filesystem::path folder = std::filesystem::absolute(call.Path("--bundle"));
  const ApiBundle bundle = WriteApiBundle(call.folder(), role, folder);
  Say(fmt::format("Added the {} {} to the lab at {}. Its certificate lasts until {}.", role,
                  bundle.member_name, call.folder().Where(), bundle.expires_at));
  Say(fmt::format("{} has its key, so pass it on only by a private way. Its README says the rest.",
                  folder.string()));
  if (std::ranges::any_of(std::array{"127.", "localhost:", "[::1]:"},
                          [&](const char* start) { return bundle.address.starts_with(start); })) {
    Say(
        fmt::format("Its address, {}, works only on the lab's own computer or through a tunnel; "
                    "see `serve --listen`.",
                    bundle.address));
  }
  Say("To end its access: " + call.folder().Command("members revoke " + bundle.member_id));
  if (IsForPeople(call.format())) return;
  const nlohmann::json answer = {{"member", bundle.member_id}, {"expires_at", bundle.expires_at}};
  Print(answer.dump() + "\n");
}

void Invite(const Invocation& call) {
  if (call.Has("--revoke")) {
    RevokeInvite(call);
    return;
  }
  if (call.Has("--bundle")) {
    WriteBundle(call);
    return;
  }
  v1::CreateInviteRequest request;
  request.set_role(call.Text("--role"));
  request.set_uses(call.Number("--uses", 1, kMostUses));
  *request.mutable_life() =
      ToProto(call.Time("--expires", std::chrono::seconds(1), kLongestInvite));
  v1::CreateInviteResponse invite;
  WithLab(call.folder(), Need::kServe,
          [&](LabSession& session) { invite = session.client().Send(request); });

  const bool for_agent = request.role() == kAgentRole;
  Say(fmt::format("This adds {} to the lab at {}, until {}. Run it there:",
                  FormatCount(request.uses(), for_agent ? "computer" : request.role()),
                  call.folder().Where(), FormatTime(invite.expires_at())));
  const char* command = for_agent ? "paddock-agent join" : "paddock login";
  // Every shell has `echo` built in, so no process has the token among its arguments.
  Print(IsForPeople(call.format())
            ? Escaped(fmt::format("echo {} | {} -", invite.token(), command), Format::kTable) + "\n"
            : ToJson(invite));
  if (for_agent) Say("For a service, add --service at the end, and any sudo after the |.");
}

void ListMembers(const Invocation& call) {
  v1::ListMembersResponse response;
  WithCampaign(call.folder(), "", [&](const LabClient& lab) { response = lab.Members(); });
  Listing listing(call.format(), *v1::LabMember::descriptor(),
                  {"id", "name", "role", "enrolled", "revoked"});
  for (const v1::LabMember& member : response.members()) {
    listing.Add(member,
                {member.id(), member.name(), member.role(), FormatTime(member.enrolled_at()),
                 member.has_revoked_at() ? FormatTime(member.revoked_at()) : "-"});
  }
  listing.Finish();
}

void RevokeMember(const Invocation& call) {
  v1::RevokeMemberRequest request;
  request.set_member(call.Text("MEMBER"));
  request.set_reason(call.Text("--reason"));
  const v1::LabMember member =
      AskLab(call.folder(), [&](const LabClient& lab) { return lab.Send(request).member(); });
  Say(fmt::format("Revoked the {} {} ({}) in the lab at {}.", member.role(), member.name(),
                  member.id(), call.folder().Where()));
}

void PrintAuditLog(const Invocation& call) {
  LongListing listing(call.format(), *v1::AuditEntry::descriptor(),
                      {"when", "who", "action", "target", "detail"});
  WithCampaign(call.folder(), "", [&](const LabClient& lab) {
    listing.StartOver();
    lab.AuditLog([&](const v1::AuditEntry& entry) {
      // Members choose their own names.
      const std::string who = entry.actor_id().empty() ? entry.actor()
                                                       : fmt::format("{} ({})", entry.actor(),
                                                                     entry.actor_id().substr(0, 8));
      listing.Add(entry,
                  {FormatTime(entry.at()), who, entry.action(), entry.target(), entry.detail()});
    });
  });
  listing.Finish();
}

}  // namespace

Command InviteCommand() {
  return {
      .name = "invite",
      .about = "Print the line that adds a computer or a person to the lab",
      .parameters =
          {{.name = "--role",
            .about = "An agent is measured, an operator steers, a viewer reads",
            .choices = {"agent", "operator", "viewer"},
            .usual = "agent"},
           {.name = "--uses", .about = "How many may join with it", .value = "N", .usual = "1"},
           {.name = "--expires", .about = "For how long it works", .value = "TIME", .usual = "24h"},
           {.name = "--revoke",
            .about = "Make an invite void, by its token or its id in the audit log",
            .value = "INVITE",
            .excludes = {"--role", "--uses", "--expires"}},
           {.name = "--bundle",
            .about = "Write credentials, protos and an example for the API into a new folder",
            .value = "DIR",
            .excludes = {"--uses", "--expires", "--revoke"}},
           {.name = "--format",
            .about = "json gives the token alone",
            .choices = {"table", "json"},
            .usual = "table"}},
      .run = Invite,
      .examples = {"paddock invite --uses 20 --expires 7d", "paddock invite --role viewer",
                   "paddock invite --role viewer --bundle ada"}};
}

Command MembersCommand() {
  const Command revoke = {
      .name = "revoke",
      .about = "Shut a member out for good, and end their open calls",
      .parameters = {{.name = "MEMBER", .about = "An id or a name", .required = true},
                     ReasonOption()},
      .run = RevokeMember,
      .examples = {"paddock members revoke ada@laptop --reason 'lost laptop'"}};
  return {.name = "members",
          .about = "List who has joined the lab, or revoke somebody",
          .parameters = {FormatOption()},
          .run = ListMembers,
          .subcommands = {revoke},
          .examples = {"paddock members", "paddock members --format csv"}};
}

Command AuditCommand() {
  return {.name = "audit",
          .about = "Print who changed what, oldest first",
          .parameters = {FormatOption()},
          .run = PrintAuditLog,
          .examples = {"paddock audit", "paddock audit --format jsonl > audit.jsonl"}};
}

}  // namespace paddock
