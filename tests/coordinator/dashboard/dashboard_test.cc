// A real coordinator's dashboard, as a program that is not its page sees it.
#include <curl/curl.h>
#include <gmock/gmock.h>

#include "coordinator/cli/client/lab_client.h"
#include "coordinator/dashboard/server/sign_ins.h"
#include "coordinator/server/coordinator.h"
#include "proto/client/join.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

class DashboardTest : public testing::Test {
 protected:
  void Start(const std::string& address, const std::filesystem::path& certificate = {}) {
    lab_ = Coordinator::TryStart({.folder = folder_.path(),
                                  .advertise = "localhost",
                                  .dashboard = address,
                                  .dashboard_certificate = certificate});
    operator_ = lab_->endpoint().operator_credentials();
    WriteFileDurably(folder_.path() / "trusted.pem", operator_.ca_certificate());
  }

  // Empty where there was no answer.
  std::string Post(const std::string& url, const std::string& secret, const std::string& body) {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, ("Authorization: Bearer " + secret).c_str()),
        curl_slist_free_all);
    std::string answer;
    const curl_write_callback collect = [](char* data, std::size_t, std::size_t size, void* to) {
      static_cast<std::string*>(to)->append(data, size);
      return size;
    };
    curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_CAINFO, (folder_.path() / "trusted.pem").c_str());
    curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.data());
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &answer);
    curl_easy_perform(curl.get());
    return answer;
  }

  std::string SignIn(const v1::Credentials& member) {
    const std::string url = LabClient(member).DashboardLink().url();
    return Post(lab_->dashboard_url() + "session", url.substr(url.find('=') + 1), "");
  }

  // Gives the status's code.
  int Call(const std::string& session, const std::string& method,
           const std::string& body = std::string(5, '\0')) {
    const std::string answer =
        Post(lab_->dashboard_url() + "paddock.v1.LabService/" + method, session, body);
    const std::size_t status = answer.find("grpc-status: ");
    return status == std::string::npos ? -1 : std::stoi(answer.substr(status + 13));
  }

  v1::Credentials Viewer() {
    v1::CreateInviteRequest request;
    request.set_role("viewer");
    return JoinLab(DecodeToken(LabClient(operator_).Send(request).token()), ToPem(*MakeKey()));
  }

  static constexpr int kDenied = static_cast<int>(ErrorCode::kPermissionDenied);
  static constexpr int kStranger = static_cast<int>(ErrorCode::kUnauthenticated);

  ScratchFolder folder_;
  std::unique_ptr<Coordinator> lab_;
  v1::Credentials operator_;
};

TEST_F(DashboardTest, ReadsAsTheMemberWhoMadeTheLink) {
  Start("127.0.0.1:0");
  const std::string viewer = SignIn(Viewer());
  const std::string owner = SignIn(operator_);
  EXPECT_EQ(Call("", "ListDevices"), kStranger);
  EXPECT_EQ(Call(viewer, "ListDevices"), 0);
  EXPECT_EQ(Call(viewer, "ListMembers"), kDenied);
  EXPECT_EQ(Call(owner, "ListMembers"), 0);
  for (const char* method : {"CreateInvite", "CreateDashboardLink", "SubmitCampaign", "Nothing"}) {
    EXPECT_EQ(Call(owner, method), kDenied) << method;
  }

  v1::RevokeMemberRequest request;
  request.set_member(LabClient(operator_).Members().members(0).id());
  std::ignore = LabClient(operator_).Send(request);
  EXPECT_EQ(Call(viewer, "ListDevices"), kStranger);
}

TEST_F(DashboardTest, OnlyAnOperatorsSessionSteers) {
  Start("127.0.0.1:0");
  const std::string viewer = SignIn(Viewer());
  const std::string owner = SignIn(operator_);
  for (const char* method :
       {"PauseCampaign", "ResumeCampaign", "CancelCampaign", "DrainDevices", "ResumeDevices"}) {
    EXPECT_EQ(Call("", method), kStranger) << method;
    EXPECT_EQ(Call(viewer, method), kDenied) << method;
    // It reaches the lab, which has nothing to steer.
    EXPECT_THAT(static_cast<ErrorCode>(Call(owner, method)),
                testing::AnyOf(ErrorCode::kNotFound, ErrorCode::kInvalidArgument))
        << method;
  }
}

TEST_F(DashboardTest, ALinkIsNoSession) {
  Start("127.0.0.1:0");
  const std::string url = LabClient(operator_).DashboardLink().url();
  EXPECT_EQ(Call(url.substr(url.find('=') + 1), "ListDevices"), kStranger);
}

TEST_F(DashboardTest, OutlivesBadRequests) {
  Start("127.0.0.1:0");
  const std::string session = SignIn(operator_);
  EXPECT_EQ(Call(session, "ListDevices", "{}"), static_cast<int>(ErrorCode::kInvalidArgument));
  EXPECT_NE(Call(session, "ListDevices", std::string(5, '\0') + "\xff\xff"), 0);
  EXPECT_EQ(Call(session, "ListDevices", std::string(2 << 20, '\0')), -1);
  EXPECT_EQ(Call(session, "ListDevices"), 0);
}

TEST_F(DashboardTest, SpeaksOnlyTlsBeyondLoopback) {
  Start("0.0.0.0:0");
  ASSERT_THAT(lab_->dashboard_url(), StartsWith("https://localhost:"));
  EXPECT_FALSE(LabClient(operator_).DashboardLink().loopback());
  EXPECT_EQ(Call(SignIn(operator_), "ListDevices"), 0);
  EXPECT_EQ(Post("http" + lab_->dashboard_url().substr(5), "", ""), "");
}

TEST_F(DashboardTest, SaysWhatACertificateFileLacks) {
  WriteFileDurably(folder_.path() / "key.pem", ToPem(*MakeKey()));
  EXPECT_THAT([&] { Start("127.0.0.1:0", folder_.path() / "key.pem"); },
              testing::ThrowsMessage<Error>(HasSubstr("must hold a certificate")));
}

TEST(SignInsTest, LinksAndSessionsEnd) {
  const LabLine line = [](const auto&) {};
  const WallTime now;
  SignIns sign_ins;
  EXPECT_FALSE(sign_ins.Redeem(sign_ins.Offer("a", line, now), now + kLinkLife));

  const std::string link = sign_ins.Offer("a", line, now);
  const std::string session = sign_ins.Redeem(link, now).value();
  EXPECT_FALSE(sign_ins.Redeem(link, now));
  EXPECT_TRUE(sign_ins.LineOf(session, now + kSessionLife - 1s));
  EXPECT_FALSE(sign_ins.LineOf(session, now + kSessionLife));
  sign_ins.End(session);
  EXPECT_FALSE(sign_ins.LineOf(session, now));
}

TEST(SignInsTest, AMemberCrowdsOutOnlyTheirOwn) {
  const LabLine line = [](const auto&) {};
  const WallTime now;
  SignIns sign_ins;
  const std::string others = sign_ins.Offer("other", line, now);
  const std::string oldest = sign_ins.Offer("busy", line, now);
  for (std::size_t count = 0; count < kMaxSignInsPerMember; ++count)
    sign_ins.Offer("busy", line, now + 1s);
  EXPECT_FALSE(sign_ins.Redeem(oldest, now + 1s));
  EXPECT_TRUE(sign_ins.Redeem(others, now + 1s));
}

}  // namespace
}  // namespace paddock
