#include "agent/service/tool.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "agent/os/posix/tool.h"

namespace paddock::agent {

void RunTool(const ServiceRequest& request, const std::vector<std::string>& words) {
  constexpr std::chrono::minutes kLimit{2};
  Tools tools = {.supervisor = request.program, .environment = request.environment};
  // After a plain `su`, PATH lacks the administrator's programs.
  std::string& path = tools.environment["PATH"];
  path = (path.empty() ? "/usr/bin:/bin" : path) + ":/usr/sbin:/sbin";

  const ToolResult result = tools.Run(words, kLimit);
  if (result.succeeded()) return;
  const std::string output(absl::StripAsciiWhitespace(result.output));
  throw Error(ErrorCode::kFailedPrecondition,
              fmt::format("`{}` {}{}{:.500}", absl::StrJoin(words, " "),
                          result.exit ? result.exit->Describe() : "did not end",
                          output.empty() ? "" : ": ", output));
}

}  // namespace paddock::agent
