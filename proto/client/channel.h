#pragma once

#include <cstdint>
#include <memory>

#include "paddock/v1/enrolment.pb.h"

namespace grpc {
class Channel;
class Status;
}  // namespace grpc

namespace paddock {

// Every coordinator's certificate has this name, and only a coordinator's can, so a lab can move
// to another address.
inline constexpr const char* kCoordinatorName = "paddock-coordinator";

// The most that one gRPC message may hold, in either direction.
inline constexpr int kMaxMessageBytes = 32 << 20;

// What may be on its way in one call. It is fixed, since gRPC's own search for a good size follows
// every heartbeat with a ping. It fills a gigabit line up to a round trip of 60 ms.
inline constexpr int kWindowBytes = 8 << 20;

// Has the system look up names, and stops gRPC's own log, which repeats our errors less clearly.
// GRPC_DNS_RESOLVER and GRPC_VERBOSITY override these. Call before any thread starts.
void ConfigureGrpc();

// A connection that is silent for this long is pinged, and is given up after as long again.
inline constexpr int kKeepaliveMs = 20'000;

// Callers that have deadlines or heartbeats of their own need no pings.
enum class Pings : std::uint8_t { kNo, kYes };

// A channel with a connection of its own, by way of RouteTo(). Without a certificate, it serves
// only for enrolment.
std::shared_ptr<grpc::Channel> OpenChannel(const v1::Credentials& credentials,
                                           Pings pings = Pings::kNo);

// Throws the status as an Error, unless it is OK.
void ThrowIfFailed(const grpc::Status& status);

}  // namespace paddock
