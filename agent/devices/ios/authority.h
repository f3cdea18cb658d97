// The certificate authority that phones are told to trust, since WebGPU needs HTTPS.
#pragma once

#include <filesystem>
#include <string>

#include "proto/wire/openssl.h"

namespace paddock::agent {

// It can vouch for one host, as a web server, and for nothing else. So whoever steals its key can
// pose as no other site.
class PhoneAuthority {
 public:
  // Each host has an authority of its own in `folder`, made on first use. Throws kInvalidArgument
  // unless `host` is a full name in lower case, "localhost" or an IPv4 address.
  PhoneAuthority(const std::filesystem::path& folder, std::string host);

  [[nodiscard]] const std::string& host() const { return host_; }
  // As iOS lists it.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] X509& certificate() const { return *certificate_; }

  // A new key and its certificate for the host, in PEM.
  [[nodiscard]] std::string IssueToServer() const;
  // A .mobileconfig file that installs the authority's certificate.
  [[nodiscard]] std::string Profile() const;

 private:
  std::string host_;
  Key key_{nullptr, nullptr};
  Certificate certificate_{nullptr, nullptr};
};

}  // namespace paddock::agent
