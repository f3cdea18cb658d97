// The addresses in a coordinator's options.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace paddock {

struct CoordinatorOptions;

struct ListenAddress {
  // An IPv6 address has its brackets.
  std::string host;
  std::uint16_t port = 0;
  // How this computer, and how others, reach it.
  std::string local_host;
  std::string advertised_host;
};

struct Addresses {
  ListenAddress rpc;
  // Absent unless the options name one.
  std::optional<ListenAddress> dashboard;
};

// Throws kInvalidArgument, and names the option.
Addresses AddressesOf(const CoordinatorOptions& options);

std::string Unbracketed(const std::string& host);

}  // namespace paddock
