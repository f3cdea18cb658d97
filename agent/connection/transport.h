// How messages get to the coordinator and back. Nothing here blocks, and every callback comes as a
// task of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "paddock/v1/agent.pb.h"
#include "proto/base/error.h"

namespace paddock::agent {

// One connection: its stream, and the calls beside it. Destroying it, which a callback may do,
// hangs up, and no callback comes after that.
class Session {
 public:
  struct Listener {
    std::function<void(const v1::AttendResponse&)> on_message;
    // The stream could not be opened, or has ended.
    std::function<void(const Error&)> on_end;
  };
  using Answer = std::variant<v1::SubmitReportResponse, Error>;
  using OnAnswer = std::function<void(const Answer&)>;

  virtual ~Session() = default;

  // In order, as soon as the stream is open.
  virtual void Write(v1::AttendRequest message) = 0;
  // Only once a message has come.
  virtual void Submit(const v1::SubmitReportRequest& request, OnAnswer on_answer) = 0;

  // False where it ended before it could load any, and so never reached the lab.
  [[nodiscard]] virtual bool HasCredentials() const { return true; }
  // Whether the certificate that it connected with is no longer good.
  [[nodiscard]] virtual bool HasFaultyCertificate() const { return false; }
  // Why it was refused or never got its welcome, and the fix.
  [[nodiscard]] virtual std::string Explain(const Error& error) const { return error.what(); }
};

class Transport {
 public:
  virtual ~Transport() = default;

  // `refused` says that the coordinator refused the last session's identity.
  virtual std::unique_ptr<Session> Open(bool refused, Session::Listener listener) = 0;
};

}  // namespace paddock::agent
