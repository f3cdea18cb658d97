#include "coordinator/models/hub/hub.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "coordinator/models/hub/hub_settings.h"
#include "coordinator/models/hub/rate_limit.h"
#include "proto/base/quantities.h"
#include "proto/base/retry.h"
#include "proto/http_client/url.h"
#include "proto/wire/digest.h"

namespace paddock {
namespace {

constexpr int kTries = 3;
constexpr int kMaxRenames = 5;
constexpr int kMaxPages = 500;
constexpr std::size_t kMaxPageBytes = std::size_t{16} << 20;
// The hub keeps no file of over 10 MiB in plain Git.
constexpr std::uint64_t kMaxSmallFileBytes = std::uint64_t{16} << 20;
constexpr std::chrono::milliseconds kRetryDelay{500};

// The waiting has been done, so more tries would not help.
class StillLimited : public Error {
 public:
  explicit StillLimited(const std::string& message) : Error(ErrorCode::kUnavailable, message) {}
};

// Ends a transfer early.
struct Enough : std::exception {};

std::string Describe(const v1::HubFile& file) {
  if (file.path().empty()) return file.repository();
  return fmt::format("{}/{}", file.repository(), file.path());
}

// For a large file the hub redirects to its storage, and says of the file itself what `linked` has.
std::string Header(HttpResponse& response, const char* linked, const char* plain) {
  return response.headers[response.headers.contains(linked) ? linked : plain];
}

void AddPaths(const std::string& page, std::vector<std::string>& paths) {
  const auto entries = nlohmann::json::parse(page, nullptr, /*allow_exceptions=*/false);
  if (!entries.is_array()) throw Error(ErrorCode::kUnavailable, "the answer is no list of files");
  for (const nlohmann::json& entry : entries) {
    if (entry.contains("path") && entry["path"].is_string() && entry.contains("type") &&
        entry["type"] == "file") {
      paths.push_back(entry["path"]);
    }
  }
}

// Only the query is taken, so that neither the token nor a mirror's user is led to another host.
std::string NextPageQuery(const std::string& link_header) {
  static const RE2 kNext(R"(<[^>?]*\?([^>]+)>\s*;\s*rel="?next)");
  std::string query;
  RE2::PartialMatch(link_header, kNext, &query);
  return query;
}

const char* AdviceOnAccess(const HubToken& token) {
  if (token.secret.empty()) {
    return "check the name; a gated or private model needs `hf auth login` or HF_TOKEN, and "
           "fetch = \"lab\"";
  }
  return token.from_login ? "check the name, and that the account of `hf auth login` may read it; "
                            "if that login has expired, log in again"
                          : "check the name, and that HF_TOKEN may read it";
}

void CheckStatus(const v1::HubFile& file, int status, const HubToken& token) {
  if (status < 400) return;
  if (status == 408 || status >= 500) {
    throw Error(ErrorCode::kUnavailable, fmt::format("the hub answered {}", status));
  }
  const std::string refusal = fmt::format(
      "the hub answered {} for {}; {}", status, Describe(file),
      status == 401 || status == 403 ? AdviceOnAccess(token) : "check the name and the revision");
  if (status == 404) throw NotOnHub(refusal);
  throw NotServed(refusal);
}

}  // namespace

Hub::Hub(bool anonymous, std::function<void()> on_tick,
         std::function<void(const v1::HubWait&)> on_pause)
    : endpoint_(HubEndpoint()),
      anonymous_(anonymous),
      on_tick_(std::move(on_tick)),
      on_pause_(std::move(on_pause)) {}

std::string Hub::UrlOf(const v1::HubFile& file) const {
  return fmt::format("{}{}/resolve/{}{}", endpoint_, EscapePath(file.repository()),
                     EscapeSegment(file.revision()), EscapePath(file.path()));
}

std::vector<std::string> Hub::List(const v1::HubFile& repository) const {
  const std::string url =
      fmt::format("{}/api/models{}/tree/{}?", endpoint_, EscapePath(repository.repository()),
                  EscapeSegment(repository.revision()));
  std::vector<std::string> paths;
  std::string query = "recursive=true";
  for (int pages = 0; !query.empty(); ++pages) {
    if (pages == kMaxPages) {
      throw NotServed(
          fmt::format("the hub's list of {} has over {} pages; name each file by its path",
                      Describe(repository), kMaxPages));
    }
    WithRetries(repository, [&] {
      std::string page;
      const auto take = [&](int /*status*/, std::string_view piece) {
        page += piece;
        if (page.size() > kMaxPageBytes) throw NotServed("the hub's list of files is too long");
      };
      HttpResponse response = Ask(repository, {.url = url + query, .on_body = take});
      AddPaths(page, paths);
      query = NextPageQuery(response.headers["link"]);
    });
  }
  return paths;
}

v1::Artifact Hub::Pin(v1::HubFile& file) const {
  HttpResponse response;
  WithRetries(file, [&] {
    HttpRequest request = {.method = "HEAD", .url = UrlOf(file)};
    for (int renames = 0; renames <= kMaxRenames; ++renames) {
      response = Ask(file, request);
      // A renamed repository redirects within the hub, and says nothing of the file yet.
      if (response.headers.contains("x-linked-etag") ||
          !response.redirect_url.starts_with(endpoint_ + "/")) {
        break;
      }
      request.url = response.redirect_url;
    }
  });

  const std::string& commit = response.headers["x-repo-commit"];
  const std::string tag =
      absl::StrReplaceAll(Header(response, "x-linked-etag", "etag"), {{"W/", ""}, {"\"", ""}});
  std::uint64_t size = 0;
  const bool sized = absl::SimpleAtoi(Header(response, "x-linked-size", "content-length"), &size);
  v1::Artifact artifact;
  if (IsHex(commit, 40)) {
    file.set_revision(commit);
    if (IsSha256Hex(tag) && sized) {
      artifact.set_sha256(tag);
      artifact.set_size_bytes(size);
    } else if (size <= kMaxSmallFileBytes) {
      HashSmallFile(file, artifact);
    }
  }
  if (artifact.sha256().empty()) {
    throw NotServed(fmt::format(
        "the hub gives no commit, SHA-256 and size for {}, so it can't be pinned; download it, and "
        "name it by its path",
        Describe(file)));
  }
  return artifact;
}

void Hub::HashSmallFile(const v1::HubFile& file, v1::Artifact& artifact) const {
  WithRetries(file, [&] {
    Sha256 hash;
    std::uint64_t size = 0;
    const auto take = [&](int /*status*/, std::string_view piece) {
      size += piece.size();
      if (size > kMaxSmallFileBytes) throw Enough();
      hash.Add(piece);
    };
    try {
      Ask(file, {.url = UrlOf(file), .on_body = take});
    } catch (const Enough&) {
      return;
    }
    artifact.set_sha256(hash.FinishHex());
    artifact.set_size_bytes(size);
  });
}

std::string Hub::Read(const v1::HubFile& file, std::uint64_t offset, std::size_t length) const {
  std::string bytes;
  if (length == 0) return bytes;
  WithRetries(file, [&] {
    bytes.clear();
    std::uint64_t skipped = 0;
    const auto take = [&](int status, std::string_view piece) {
      const std::size_t skip =
          status == 206 ? 0 : std::min<std::uint64_t>(offset - skipped, piece.size());
      skipped += skip;
      bytes += piece.substr(skip, length - bytes.size());
      // The server ignores ranges.
      if (status != 206 && bytes.size() == length) throw Enough();
    };
    try {
      Ask(file, {.url = UrlOf(file),
                 .range = fmt::format("{}-{}", offset, offset + length - 1),
                 .on_body = take});
    } catch (const Enough&) {
      return;
    }
    if (bytes.size() < length) throw Error(ErrorCode::kUnavailable, "the answer was cut short");
  });
  return bytes;
}

void Hub::Download(const v1::HubFile& file, const v1::Artifact& artifact,
                   const ArtifactFolder& folder, const std::function<void(std::uint64_t)>& progress,
                   const std::function<void()>& step) const {
  IncomingArtifact incoming(folder, artifact.sha256(), artifact.size_bytes(), step);
  const auto download = [&] {
    step();
    bool started = false;
    const auto take = [&](int status, std::string_view piece) {
      if (!std::exchange(started, true) && status != 206) incoming.Restart();
      step();
      incoming.Append(piece);
      progress(incoming.received());
    };
    if (const std::uint64_t offset = incoming.received(); offset < artifact.size_bytes()) {
      Ask(file, {.url = UrlOf(file),
                 .range = offset > 0 ? fmt::format("{}-", offset) : "",
                 .on_body = take});
    }
    incoming.Finish();
  };
  WithRetries(file, download, [&] { return incoming.received(); });
}

HttpResponse Hub::Ask(const v1::HubFile& file, HttpRequest request) const {
  const HubToken token = anonymous_ ? HubToken() : FindHubToken();
  request.bearer_token = token.secret;
  request.on_tick = on_tick_;
  for (int pauses = 0;; ++pauses) {
    HttpResponse response = Fetch(request);
    // A login that has expired, long forgotten, must not shut out public models.
    if (response.status == 401 && token.from_login && !request.bearer_token.empty()) {
      request.bearer_token.clear();
      response = Fetch(request);
    }
    const std::optional<std::chrono::seconds> pause = PauseAskedBy(response, pauses);
    if (!pause) {
      CheckStatus(file, response.status, token);
      return response;
    }
    if (pauses == kMostPauses || *pause > kLongestPause) {
      throw StillLimited(fmt::format(
          "the hub {}answers {} for {}, and asks for a pause of {}; try again later, and what was "
          "downloaded is kept",
          pauses > 0 ? "still " : "", response.status, Describe(file), FormatDuration(*pause)));
    }
    v1::HubWait wait;
    wait.set_http_status(response.status);
    wait.set_anonymous(!anonymous_ && request.bearer_token.empty());
    Pause(*pause, wait);
  }
}

void Hub::Pause(std::chrono::seconds time, v1::HubWait wait) const {
  constexpr int kTicksPerSecond = 10;
  for (;; --time) {
    *wait.mutable_time_left() = ToProto(time);
    on_pause_(wait);
    if (time.count() == 0) return;
    for (int tick = 0; tick < kTicksPerSecond; ++tick) {
      on_tick_();
      std::this_thread::sleep_for(std::chrono::milliseconds(1000) / kTicksPerSecond);
    }
  }
}

// A try that got further than any before it is not held against the hub.
void Hub::WithRetries(const v1::HubFile& file, const std::function<void()>& request,
                      const std::function<std::uint64_t()>& bytes_gained) {
  Backoff backoff(kRetryDelay, 2 * kRetryDelay);
  std::uint64_t furthest = 0;
  int failures = 0;
  const auto is_worth_retrying = [&](const Error& error) {
    const bool corrupt = error.code() == ErrorCode::kDataLoss;
    if (error.code() != ErrorCode::kUnavailable && !corrupt) return false;
    if (dynamic_cast<const StillLimited*>(&error) != nullptr) return false;
    if (bytes_gained && bytes_gained() > furthest) {
      furthest = bytes_gained();
      failures = 0;
      backoff.Reset();
    }
    if (++failures < kTries) return true;
    if (corrupt) {
      throw NotServed(fmt::format("the hub's {} is not what the hub says it is: {}", Describe(file),
                                  error.what()));
    }
    throw Error(
        ErrorCode::kUnavailable,
        fmt::format("can't get {} from the hub: {}; try again, and what was downloaded is kept",
                    Describe(file), error.what()));
  };
  Retry(backoff, request, is_worth_retrying,
        [](auto pause) { std::this_thread::sleep_for(pause); });
}

}  // namespace paddock
