#include "coordinator/server/addresses.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "coordinator/server/coordinator.h"
#include "proto/base/error.h"
#include "proto/machine/computer.h"

namespace paddock {
namespace {

bool IsHost(const std::string& host) {
  const std::string bare = Unbracketed(host);
  return !bare.empty() && std::ranges::all_of(bare, [&](char letter) {
    return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_' ||
           (letter == ':' && bare != host);
  });
}

ListenAddress Parse(const std::string& address, const std::string& advertise,
                    const char* complaint) {
  const std::size_t colon = address.rfind(':');
  const std::string host = address.substr(0, colon);
  std::uint32_t port = 0;
  if (colon == std::string::npos || !IsHost(host) ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    throw Error(ErrorCode::kInvalidArgument, complaint);
  }
  const bool everywhere = host == "0.0.0.0" || host == "[::]";
  const std::string usual = everywhere ? ComputerName() : host;
  return {.host = host,
          .port = static_cast<std::uint16_t>(port),
          .local_host = everywhere ? "127.0.0.1" : host,
          .advertised_host = advertise.empty() ? usual : advertise};
}

}  // namespace

std::string Unbracketed(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

Addresses AddressesOf(const CoordinatorOptions& options) {
  Addresses addresses = {.rpc = Parse(options.listen, options.advertise,
                                      "--listen takes HOST:PORT, such as 0.0.0.0:7447")};
  if (!options.metrics.empty()) {
    Parse(options.metrics, "", "--metrics takes HOST:PORT, such as 127.0.0.1:9447");
  }
  if (!options.dashboard.empty() && options.dashboard != "off") {
    addresses.dashboard = Parse(options.dashboard, options.advertise,
                                "--dashboard takes HOST:PORT, such as 0.0.0.0:7448, or off");
  }
  if (!options.advertise.empty() && !IsHost(options.advertise)) {
    throw Error(ErrorCode::kInvalidArgument,
                "--advertise takes a host with no port, such as lab.example or [fd00::1]");
  }
  return addresses;
}

}  // namespace paddock
