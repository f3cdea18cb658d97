#pragma once

#include <filesystem>
#include <memory>

#include "agent/server/site.h"

namespace paddock::agent {

// Serves a site over HTTP on the loopback address, from a thread of its own.
class PageServer {
 public:
  // Listens on the port noted in `port_file`, as browsers cache by origin. Where there is none or
  // it is taken, it notes another.
  explicit PageServer(const std::filesystem::path& port_file);
  ~PageServer();

  Site& site();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace paddock::agent
