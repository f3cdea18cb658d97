#include "coordinator/models/hub/hub_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <system_error>

#include "proto/base/user_file.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTokenBytes = 16'384;

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return std::string(absl::StripAsciiWhitespace(value != nullptr ? value : ""));
}

bool IsOn(const char* name) {
  return std::set<std::string>{"1", "ON", "YES", "TRUE"}.contains(
      absl::AsciiStrToUpper(Setting(name)));
}

// No shell has expanded the ~ of a service's environment file.
fs::path PathSetting(const char* name, const fs::path& otherwise) {
  const std::string value = Setting(name);
  if (value.empty()) return otherwise;
  return value.starts_with("~/") ? Setting("HOME") + value.substr(1) : value;
}

fs::path HubHome() {
  return PathSetting("HF_HOME",
                     PathSetting("XDG_CACHE_HOME", Setting("HOME") + "/.cache") / "huggingface");
}

}  // namespace

std::string HubEndpoint() {
  std::string endpoint = Setting("HF_ENDPOINT");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint.empty() ? "https://huggingface.co" : endpoint;
}

HubToken FindHubToken() {
  for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    if (std::string secret = Setting(name); !secret.empty()) return {.secret = std::move(secret)};
  }
  if (IsOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  const fs::path path = PathSetting("HF_TOKEN_PATH", HubHome() / "token");
  if (!std::ifstream(path).is_open()) return {};
  std::string secret;
  std::istringstream(ReadUpTo(path, kMaxTokenBytes)) >> secret;
  return {.secret = secret, .from_login = !secret.empty()};
}

std::optional<fs::path> FindInHubCache(const v1::HubFile& file, const v1::Artifact& artifact) {
  const fs::path usual =
      PathSetting("HF_HUB_CACHE", PathSetting("HUGGINGFACE_HUB_CACHE", HubHome() / "hub"));
  // llama.cpp's -hf fills a cache of the same layout.
  for (const fs::path& cache : {usual, PathSetting("LLAMA_CACHE", usual)}) {
    const fs::path folder =
        cache / ("models--" + absl::StrReplaceAll(file.repository(), {{"/", "--"}}));
    // On a disk with no symbolic links, the snapshot has the file itself.
    for (const fs::path& path : {folder / "blobs" / artifact.sha256(),
                                 folder / "snapshots" / file.revision() / file.path()}) {
      std::error_code missing;
      if (fs::file_size(path, missing) == artifact.size_bytes() && !missing) return path;
    }
  }
  return std::nullopt;
}

}  // namespace paddock
