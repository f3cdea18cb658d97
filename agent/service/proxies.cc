#include "agent/service/proxies.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "agent/base/read_files.h"
#include "proto/base/files.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// A line of NAME=VALUE for each.
constexpr const char* kProxiesFile = "proxies";
// gRPC's, and those of a browser that fetches a model itself.
constexpr auto kNames = std::to_array<std::string_view>(
    {"all_proxy", "grpc_proxy", "http_proxy", "https_proxy", "no_grpc_proxy", "no_proxy"});

bool IsProxyVariable(const std::string& name) {
  return std::ranges::count(kNames, absl::AsciiStrToLower(name)) > 0;
}

}  // namespace

void KeepProxies(const fs::path& data_folder, const Environment& environment) {
  std::string lines;
  for (const auto& [name, value] : environment) {
    if (IsProxyVariable(name)) lines += fmt::format("{}={}\n", name, value);
  }
  if (lines.empty()) {
    fs::remove(data_folder / kProxiesFile);
  } else {
    WriteFileDurably(data_folder / kProxiesFile, lines);
  }
}

void UseKeptProxies(const fs::path& data_folder) {
  std::istringstream lines(ReadText(data_folder / kProxiesFile));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = line.find('=');
    const std::string name = line.substr(0, equals);
    if (equals == std::string::npos || !IsProxyVariable(name)) continue;
    setenv(name.c_str(), line.substr(equals + 1).c_str(), /*replace=*/0);
  }
}

}  // namespace paddock::agent
