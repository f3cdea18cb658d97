// The gRPC services. Each must not outlive its lab.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace grpc {
class Service;
}  // namespace grpc

namespace paddock {

class Lab;

std::unique_ptr<grpc::Service> MakeAgentService(Lab& lab);
std::unique_ptr<grpc::Service> MakeEnrolmentService(Lab& lab);
// `advertised_address` gives what invites tell agents to connect to.
std::unique_ptr<grpc::Service> MakeLabService(Lab& lab,
                                              std::function<std::string()> advertised_address);

}  // namespace paddock
