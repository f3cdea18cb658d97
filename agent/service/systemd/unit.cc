#include "agent/service/systemd/unit.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "proto/base/text.h"

namespace paddock::agent {
namespace {

// The packages' copy is deploy/systemd/paddock-agent.service.in, which a test holds to this.
constexpr const char* kTemplate =
    R"(# Paddock overwrites this file. Make changes with `systemctl edit`.
[Unit]
Description=Paddock agent
StartLimitIntervalSec=0

[Service]
Type=exec
# The colon keeps a $ as it is.
{command}{account}{settings}UnsetEnvironment=HF_TOKEN
UMask=0077
Restart=on-failure
RestartSec=10
# Only the agent is asked to stop, so that it ends the browser itself, and reports.
KillMode=mixed
TimeoutStopSec=40
# A browser that runs out of memory is a result, which the agent must live to report.
OOMPolicy=continue

[Install]
WantedBy={target}
)";

constexpr const char* kConfinement =
    R"(# More would break the browsers' own sandboxes or NVIDIA's setuid helper, hide the GPU, or give the
# agent a machine lock of its own.
ProtectSystem=strict
ProtectControlGroups=yes
RemoveIPC=yes
ReadWritePaths=-/run/lock /tmp -/var/tmp
)";

constexpr const char* kDropInTemplate =
    R"(# `paddock-agent join --service` overwrites this file. Make changes with `systemctl edit`.
[Service]
ExecStart=
{command}{writable}{settings})";

std::string Quoted(const std::string& text) {
  if (Printable(text) != text) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("a service can't have \"{}\", which is not one line of UTF-8", text));
  }
  return '"' + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"%", "%%"}}) + '"';
}

std::string CommandLine(const SystemdUnit& unit) {
  if (unit.program.string().find_first_of("\"'\\") != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("systemd runs no program with a quote or a backslash in its path; move "
                            "{} elsewhere",
                            unit.program.string()));
  }
  return fmt::format("ExecStart={} --data {} run\n", Quoted(":" + unit.program.string()),
                     Quoted(unit.data_folder));
}

// With the dash, a folder that is not there is passed over: a drop-in may name another.
std::string WritableLine(const SystemdUnit& unit) {
  return fmt::format("ReadWritePaths={}\n", Quoted("-" + unit.data_folder.string()));
}

std::string SettingLines(const SystemdUnit& unit) {
  std::string lines;
  for (const auto& [name, value] : unit.settings) {
    lines += fmt::format("Environment={}\n", Quoted(fmt::format("{}={}", name, value)));
  }
  return lines;
}

std::string AccountLines(const SystemdUnit& unit) {
  if (unit.account.empty()) return "";
  std::string lines = fmt::format("User={}\n", unit.account);
  if (!unit.groups.empty()) {
    lines += fmt::format("SupplementaryGroups={}\n", absl::StrJoin(unit.groups, " "));
  }
  return lines + kConfinement + WritableLine(unit);
}

}  // namespace

std::string UnitFileText(const SystemdUnit& unit) {
  return fmt::format(
      kTemplate, fmt::arg("command", CommandLine(unit)), fmt::arg("account", AccountLines(unit)),
      fmt::arg("settings", SettingLines(unit)),
      fmt::arg("target", unit.account.empty() ? "default.target" : "multi-user.target"));
}

std::string DropInText(const SystemdUnit& unit) {
  return fmt::format(kDropInTemplate, fmt::arg("command", CommandLine(unit)),
                     fmt::arg("writable", WritableLine(unit)),
                     fmt::arg("settings", SettingLines(unit)));
}

}  // namespace paddock::agent
