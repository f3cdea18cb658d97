#include "tests/bench/fleet/served_lab.h"

#include <fmt/core.h>
#include <grpcpp/channel.h>

#include <thread>

#include "paddock/v1/enrolment.grpc.pb.h"
#include "paddock/v1/lab.grpc.pb.h"
#include "proto/base/json_file.h"
#include "proto/base/paths.h"
#include "proto/client/channel.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"

namespace paddock::bench {

void ServedLab::Start() {
  std::filesystem::remove(folder() / kEndpointFile);
  server_ = Command({"serve", "--listen", fmt::format("127.0.0.1:{}", port_)});
  while (!std::filesystem::exists(folder() / kEndpointFile) && !server_->HasEnded()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  v1::Endpoint endpoint;
  ReadJsonFile(folder() / kEndpointFile, endpoint);
  operator_ = endpoint.operator_credentials();
}

std::vector<v1::Credentials> ServedLab::Enrol(int agents) {
  v1::CreateInviteRequest wanted;
  wanted.set_uses(agents);
  v1::CreateInviteResponse invite;
  grpc::ClientContext invite_context;
  ThrowIfFailed(
      v1::LabService::Stub(OpenChannel(operator_)).CreateInvite(&invite_context, wanted, &invite));

  v1::Credentials stranger = operator_;
  stranger.clear_certificate();
  stranger.clear_private_key();
  v1::EnrolmentService::Stub enrolment(OpenChannel(stranger));
  std::vector<v1::Credentials> all(agents, stranger);
  for (v1::Credentials& credentials : all) {
    const Key key = MakeKey();
    v1::EnrolRequest request;
    request.set_secret(DecodeToken(invite.token()).secret());
    request.set_certificate_request(MakeCertificateRequest(*key));
    v1::EnrolResponse response;
    grpc::ClientContext context;
    ThrowIfFailed(enrolment.Enrol(&context, request, &response));
    credentials.set_certificate(response.certificate());
    credentials.set_private_key(ToPem(*key));
  }
  return all;
}

std::unique_ptr<Process> ServedLab::Command(std::vector<std::string> words) const {
  words.insert(words.begin(), {ProgramPath().replace_filename("paddock"), "--data", folder()});
  return std::make_unique<Process>(std::move(words));
}

std::unique_ptr<Process> ServedLab::Submit(int arms, const std::string& options) const {
  const std::filesystem::path file = scratch_.path() / "bench.toml";
  // The simulated devices answer every job as a timed one.
  std::string text = "consistency = false\n" + options;
  for (int arm = 0; arm < arms; ++arm) {
    text += fmt::format(
        "\n[[arm]]\nname = 'arm-{}'\nmodel = 'synthetic:tiny/Q8_0'\nbackend = 'cpu'", arm);
  }
  WriteFileDurably(file, text);
  return Command({"run", file, "--detach"});
}

}  // namespace paddock::bench
