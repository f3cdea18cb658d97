// The Hugging Face hub.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "paddock/v1/lab.pb.h"
#include "proto/base/error.h"
#include "proto/http_client/http_client.h"
#include "proto/wire/artifact_folder.h"

namespace paddock {

// The hub answered that it won't give a file. Asking again would not help.
class NotServed : public Error {
 public:
  explicit NotServed(const std::string& message) : Error(ErrorCode::kNotFound, message) {}
};

// It answered that it has no such file.
class NotOnHub : public NotServed {
 public:
  using NotServed::NotServed;
};

// The hub of hub_settings.h. Each call waits out a rate limit, and throws NotServed, or
// kUnavailable once a few tries have failed.
class Hub {
 public:
  // `on_tick` is called often during a request, and `on_pause` each second of a wait. Throw from
  // either to give up.
  Hub(bool anonymous, std::function<void()> on_tick,
      std::function<void(const v1::HubWait&)> on_pause);

  [[nodiscard]] std::string UrlOf(const v1::HubFile& file) const;
  // The path of each file in that repository, at that revision.
  [[nodiscard]] std::vector<std::string> List(const v1::HubFile& repository) const;
  // Replaces the file's revision with its commit, and gives its hash and size there. The hub knows
  // the SHA-256 only of large files, so a small one is read through.
  v1::Artifact Pin(v1::HubFile& file) const;
  [[nodiscard]] std::string Read(const v1::HubFile& file, std::uint64_t offset,
                                 std::size_t length) const;
  // Goes on from what an earlier download left. `progress` gets the bytes there are so far.
  // `step` is called before each piece of the work.
  void Download(const v1::HubFile& file, const v1::Artifact& artifact, const ArtifactFolder& folder,
                const std::function<void(std::uint64_t)>& progress,
                const std::function<void()>& step) const;

 private:
  // Leaves `artifact` as it is where the file proves to be large.
  void HashSmallFile(const v1::HubFile& file, v1::Artifact& artifact) const;
  // Gives an answer that is no error.
  HttpResponse Ask(const v1::HubFile& file, HttpRequest request) const;
  void Pause(std::chrono::seconds time, v1::HubWait wait) const;
  static void WithRetries(const v1::HubFile& file, const std::function<void()>& request,
                          const std::function<std::uint64_t()>& bytes_gained = {});

  std::string endpoint_;
  bool anonymous_;
  std::function<void()> on_tick_;
  std::function<void(const v1::HubWait&)> on_pause_;
};

}  // namespace paddock
