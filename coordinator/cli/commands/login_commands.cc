#include <fmt/core.h>

#include "coordinator/cli/client/login.h"
#include "coordinator/cli/commands/commands.h"
#include "coordinator/cli/views/terminal.h"
#include "proto/base/token_input.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/roles.h"

namespace paddock {
namespace {

void LogIn(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const v1::Invite invite = DecodeToken(TokenFromArgument(call.Text("TOKEN")));
  if (invite.role() != kOperatorRole && invite.role() != kViewerRole) {
    throw Error(ErrorCode::kInvalidArgument,
                "that token is for `paddock-agent join`, and is still unused; ask for one from "
                "`paddock invite --role operator` or `--role viewer`");
  }
  if (folder.named && folder.HoldsLab()) {
    throw Error(ErrorCode::kFailedPrecondition,
                fmt::format("{} holds a lab of its own; name another folder, or leave out --data",
                            folder.path.string()));
  }
  Login(folder.path).Join(invite);
  Say(fmt::format("Logged in to the lab at {} as {} {}. `{}` now goes there.", invite.address(),
                  invite.role() == kOperatorRole ? "an" : "a", invite.role(),
                  folder.Command("COMMAND")));
  if (folder.HoldsLab()) {
    Say(fmt::format("For this computer's own lab, add --data {}", ShellWord(folder.path)));
  }
}

void LogOut(const Invocation& call) {
  const LabFolder& folder = call.folder();
  const Login login(folder.path);
  if (!login.Exists()) {
    Say(fmt::format("There is no login in {}.", folder.path.string()));
    return;
  }
  login.Remove();
  Say(fmt::format("Logged out, and the key is deleted. `{}` now uses the lab at {}.",
                  folder.Command("COMMAND"), folder.path.string()));
}

}  // namespace

Command LoginCommand() {
  return {
      .name = "login",
      .about = "Use a lab on another computer, as an operator or a viewer",
      .parameters =
          {{.name = "TOKEN",
            .about =
                "From `paddock invite`; - reads it from standard input, where others can't see it",
            .required = true}},
      .run = LogIn,
      .examples = {"paddock login -", "paddock --data other-lab login -"}};
}

Command LogoutCommand() {
  return {
      .name = "logout", .about = "Forget the login", .run = LogOut, .examples = {"paddock logout"}};
}

}  // namespace paddock
