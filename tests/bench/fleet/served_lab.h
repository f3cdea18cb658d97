#pragma once

#include <memory>
#include <string>
#include <vector>

#include "paddock/v1/enrolment.pb.h"
#include "proto/base/free_port.h"
#include "tests/bench/fleet/process.h"
#include "tests/support/scratch_folder.h"

namespace paddock::bench {

// A real `paddock serve` on loopback, in a scratch folder under TMPDIR.
class ServedLab {
 public:
  ServedLab() { Start(); }

  void Start();
  // With SIGKILL.
  void Kill() { server_.reset(); }
  [[nodiscard]] const Process& server() const { return *server_; }
  [[nodiscard]] const v1::Credentials& operator_credentials() const { return operator_; }
  [[nodiscard]] std::filesystem::path folder() const { return scratch_.path() / "lab"; }

  // Through one invite, each with a key of its own.
  std::vector<v1::Credentials> Enrol(int agents);
  // Starts a `paddock` command on this lab, and throws its output away.
  [[nodiscard]] std::unique_ptr<Process> Command(std::vector<std::string> words) const;
  // A campaign of CPU arms, with these lines at the top of its file.
  [[nodiscard]] std::unique_ptr<Process> Submit(int arms, const std::string& options) const;

 private:
  ScratchFolder scratch_;
  int port_ = FreeLoopbackPort();
  std::unique_ptr<Process> server_;
  v1::Credentials operator_;
};

}  // namespace paddock::bench
