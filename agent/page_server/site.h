#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/page_server/byte_range.h"
#include "paddock/v1/agent.pb.h"
#include "proto/wire/artifact_folder.h"

namespace paddock::agent {

// A header that is absent is empty.
struct Request {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string range;
  std::string if_none_match;
};

struct Response {
  unsigned status = 0;
  std::map<std::string, std::string> headers;
  // The body is this part of this file, or else the text.
  std::filesystem::path file;
  ByteRange part;
  std::string text;
};

// Of the empty page at "/", by which a browser can show that it reaches the site.
inline constexpr const char* kFrontPageTitle = "Paddock agent";
inline constexpr const char* kPlainClose = "closed";

// Hears from a job's page, on the server's thread.
class PageListener {
 public:
  virtual ~PageListener() = default;
  virtual void OnOpen() = 0;
  virtual void OnMessage(std::string message) = 0;
  // The last call, with what the connection did, such as kPlainClose.
  virtual void OnClose(std::string reason) = 0;
};

// A page whose WebSocket is let in.
struct Admission {
  // The PageJob to send it.
  std::string greeting;
  std::weak_ptr<PageListener> listener;
};

// One job's presence on a site, which lasts as long as this object.
struct Publication {
  struct ServedFile {
    std::filesystem::path path;
    v1::Artifact artifact;
    bool is_model = false;
  };

  // What the browser is to open.
  std::string page_url;
  // Parts of URLs that must not be stored.
  std::vector<std::string> secrets;

  // The rest is the site's.
  std::map<std::string, ServedFile> files;
  std::string socket_path;
  std::optional<Admission> unused_admission;
};

// What the page server answers, apart from how bytes travel. Thread-safe.
class Site {
 public:
  // `origin` is SCHEME://HOST:PORT, as browsers reach the server.
  explicit Site(std::string origin) : origin_(std::move(origin)) {}

  [[nodiscard]] const std::string& origin() const { return origin_; }

  // `job` has passed CheckJob(), and its files are in `artifacts`.
  std::shared_ptr<const Publication> Publish(const v1::Job& job, const ArtifactFolder& artifacts,
                                             std::weak_ptr<PageListener> listener);

  Response Answer(const Request& request) const;
  // For a request to open a WebSocket. Each job's page is admitted once.
  std::optional<Admission> Admit(const Request& request);

 private:
  [[nodiscard]] bool IsOwnHost(const std::string& host) const;
  std::optional<Publication::ServedFile> FindFile(const std::string& path) const;

  std::string origin_;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Publication>> publications_;
};

}  // namespace paddock::agent
