// A real coordinator on loopback, and callers with each kind of certificate.
#include <google/protobuf/descriptor.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "coordinator/cli/lab_client.h"
#include "coordinator/rpc/coordinator.h"
#include "paddock/v1/agent.pb.h"
#include "proto/common/channel.h"
#include "proto/common/invite_token.h"
#include "proto/common/join.h"
#include "proto/common/openssl.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

// Calls a method of any kind with one empty message.
grpc::StatusCode Call(const v1::Credentials& credentials,
                      const google::protobuf::MethodDescriptor& method) {
  grpc::CompletionQueue queue;
  const auto await = [&] {
    void* tag = nullptr;
    bool ok = false;
    queue.Next(&tag, &ok);
    return ok;
  };
  grpc::ClientContext context;
  const auto call =
      grpc::GenericStub(OpenChannel(credentials))
          .PrepareCall(&context,
                       fmt::format("/{}/{}", method.service()->full_name(), method.name()), &queue);
  call->StartCall(&queue);
  if (await()) {
    const grpc::Slice empty;
    call->WriteLast(grpc::ByteBuffer(&empty, 1), {}, &queue);
    await();
  }
  grpc::Status status;
  call->Finish(&status, &queue);
  await();
  return status.error_code();
}

void ExpectEveryMethod(const google::protobuf::Descriptor& of_same_file,
                       const v1::Credentials& credentials, grpc::StatusCode code) {
  const auto& service = *of_same_file.file()->service(0);
  for (int method = 0; method < service.method_count(); ++method) {
    EXPECT_EQ(Call(credentials, *service.method(method)), code) << service.method(method)->name();
  }
}

class AccessTest : public testing::Test {
 protected:
  static std::unique_ptr<Coordinator> Start(const ScratchFolder& folder) {
    return Coordinator::TryStart({.folder = folder.path(), .takes_local_agent = true});
  }

  ScratchFolder folder_;
  std::unique_ptr<Coordinator> lab_ = Start(folder_);
  v1::Invite invite_ = DecodeToken(lab_->endpoint().agent_token());
  v1::Credentials operator_ = lab_->endpoint().operator_credentials();
  std::string key_ = ToPem(*MakeKey());
};

TEST_F(AccessTest, EveryMethodNeedsACertificate) {
  operator_.clear_certificate();
  operator_.clear_private_key();
  ExpectEveryMethod(*v1::Plan::descriptor(), operator_, grpc::UNAUTHENTICATED);
  ExpectEveryMethod(*v1::Job::descriptor(), operator_, grpc::UNAUTHENTICATED);
}

TEST_F(AccessTest, EveryMethodNeedsItsRole) {
  ExpectEveryMethod(*v1::Plan::descriptor(), JoinLab(invite_, key_), grpc::PERMISSION_DENIED);
  ExpectEveryMethod(*v1::Job::descriptor(), operator_, grpc::PERMISSION_DENIED);
  EXPECT_TRUE(LabClient(operator_).Devices().devices().empty());
}

TEST_F(AccessTest, AnotherLabsCertificateIsRefused) {
  const ScratchFolder other_folder;
  v1::Credentials foreign = Start(other_folder)->endpoint().operator_credentials();
  foreign.set_address(operator_.address());
  foreign.set_ca_certificate(operator_.ca_certificate());
  EXPECT_THROW(static_cast<void>(LabClient(foreign).Devices()), Error);
}

TEST_F(AccessTest, AnInviteWorksOnce) {
  JoinLab(invite_, key_);
  EXPECT_EQ(ErrorOf([&] { JoinLab(invite_, key_); }).code(), ErrorCode::kPermissionDenied);
}

TEST_F(AccessTest, TheSecretIsNotSentToAServerWithAnotherPin) {
  v1::Invite wrong = invite_;
  wrong.set_ca_pin(std::string(32, 'x'));
  EXPECT_EQ(ErrorOf([&] { JoinLab(wrong, key_); }).code(), ErrorCode::kUnauthenticated);
  EXPECT_FALSE(JoinLab(invite_, key_).certificate().empty());
}

TEST_F(AccessTest, AFolderHasOneCoordinatorAndKeepsItsAuthority) {
  EXPECT_EQ(Start(folder_), nullptr);
  lab_.reset();
  EXPECT_EQ(Start(folder_)->endpoint().operator_credentials().ca_certificate(),
            operator_.ca_certificate());
}

}  // namespace
}  // namespace paddock
