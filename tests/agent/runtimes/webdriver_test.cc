#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <deque>
#include <list>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/runtimes/webdriver/driver_session.h"
#include "agent/runtimes/webdriver/safari_faults.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kUdid = "00008110-000A1B2C3D4E5F60";
constexpr const char* kNew = "POST /session";
constexpr const char* kDelete = "DELETE /session/S-1";
constexpr const char* kSession = R"({"value":{"sessionId":"S-1","capabilities":{}}})";
constexpr const char* kDone = R"({"value":null})";
constexpr const char* kNoAnswer = "";
constexpr const char* kBusy =
    "The Safari instance is already paired with another WebDriver session.";

std::string Refusal(const std::string& message, const std::string& name = "session not created") {
  return nlohmann::json({{"value", {{"error", name}, {"message", message}}}}).dump();
}

std::string OnPhone(const std::string& reason) {
  return fmt::format(
      "Could not create a session: Some devices were found, but could not be used:\n- Not paired "
      "or locked ({}): {}",
      kUdid, reason);
}

// The driver's process only tells its port. A thread of the test listens there, and answers from a
// script.
class DriverSessionTest : public testing::Test {
 protected:
  ~DriverSessionTest() override { server_ = {}; }

  void Script(std::deque<std::string> answers) {
    server_ = std::jthread(
        [this, answers](const std::stop_token& stop) mutable { Serve(answers, stop); });
  }

  void Serve(std::deque<std::string>& answers, const std::stop_token& stop) {
    asio::io_context context;
    std::optional<Tcp::acceptor> acceptor;
    std::list<Tcp::socket> connections;
    for (; !stop.stop_requested(); SleepFor(std::chrono::milliseconds(5), stop)) {
      if (const auto port = ParseNumber(ReadText(port_file_))) {
        std::filesystem::remove(port_file_);
        acceptor.emplace(context, Tcp::endpoint(asio::ip::address_v4::loopback(), *port));
        acceptor->non_blocking(true);
        heard_.emplace_back("start");
      }
      boost::system::error_code error = asio::error::would_block;
      Tcp::socket socket(context);
      if (acceptor) socket = acceptor->accept(error);
      if (!error) Answer(connections.emplace_back(std::move(socket)), answers);
    }
  }

  void Answer(Tcp::socket& socket, std::deque<std::string>& answers) {
    boost::beast::flat_buffer buffer;
    http::request<http::string_body> request;
    http::read(socket, buffer, request);
    heard_.push_back(std::string(request.method_string()) + " " + std::string(request.target()));
    if (request.target() == stop_at_) stop_.request_stop();
    const std::string body = answers.front();
    if (answers.size() > 1) answers.pop_front();
    if (body.empty()) return;
    const bool fails = body.find("error") != std::string::npos;
    http::response<http::string_body> response(http::int_to_status(fails ? 500 : 200), 11, body);
    response.prepare_payload();
    http::write(socket, response);
  }

  std::vector<std::string> Heard() {
    server_ = {};
    return heard_;
  }

  SessionRefused RefusalOfSession() {
    try {
      const DriverSession session(setup_, {});
    } catch (const SessionRefused& refusal) {
      return refusal;
    }
    return {"it got a session", ""};
  }

  ScratchFolder folder_;
  std::filesystem::path port_file_ = folder_.path() / "port";
  DriverSetup setup_ = {
      .supervisor = AgentProgram(),
      .command = {.program = "/bin/sh",
                  .arguments = {"-c", R"(echo "$2" >"$0"; exec sleep 100)", port_file_},
                  .environment = {{"PATH", "/usr/bin:/bin"}}},
      .capabilities = {{"safari:deviceUDID", kUdid}},
      .folder = folder_.path(),
      .udid = kUdid,
      .limits = {.waking = std::chrono::minutes(1), .pause = {}}};
  std::stop_source stop_;
  std::string stop_at_;
  std::vector<std::string> heard_;
  std::jthread server_;
};

TEST_F(DriverSessionTest, AsksAgainUntilSafariIsReadyAndThenClosesOnce) {
  Script({Refusal("Some devices were found, but could not be used"), Refusal(kBusy), Refusal(kBusy),
          kSession, kDone});
  v1::BrowserRecord record;
  {
    DriverSession session(setup_, {});
    session.Navigate("https://page");
    EXPECT_TRUE(session.Close());
    session.Record(record);
  }
  EXPECT_THAT(Heard(),
              ElementsAre("start", kNew, kNew, kNew, kNew, "POST /session/S-1/url", kDelete));
  EXPECT_THAT(record.DebugString(), Not(HasSubstr(kUdid)));
  EXPECT_THAT(ListFolder(folder_.path(), "session"), testing::IsEmpty());
}

TEST_F(DriverSessionTest, FaultForAPersonIsAskedTwiceAndBecomesAdvice) {
  Script({Refusal(OnPhone("Web Inspector is not enabled on device"))});
  const SessionRefused refusal = RefusalOfSession();
  EXPECT_THAT(refusal.advice(), HasSubstr("Web Inspector is off"));
  EXPECT_THAT(refusal.what(), Not(HasSubstr(kUdid)));
  EXPECT_THAT(Heard(), ElementsAre("start", kNew, kNew));
}

TEST_F(DriverSessionTest, GivesUpOnASafariThatStaysPaired) {
  setup_.limits.busy = {};
  Script({Refusal(kBusy)});
  EXPECT_THAT(RefusalOfSession().advice(), HasSubstr("already paired"));
}

TEST_F(DriverSessionTest, EndsASafariThatStaysPairedAsSoonAsItMayAndOnlyOnce) {
  int asked = 0;
  setup_.end_stuck_browser = [&](const std::stop_token&) { return ++asked == 2; };
  Script({Refusal(kBusy), Refusal(kBusy), Refusal(kBusy), kSession, kDone});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
  EXPECT_THAT(Heard(), ElementsAre("start", kNew, kNew, "start", kNew, kNew, kDelete));
  EXPECT_EQ(asked, 2);
}

TEST_F(DriverSessionTest, EndsASafariThatHangsAndNoneThatIsOnlyNotSetUp) {
  int asked = 0;
  setup_.udid = "";
  setup_.end_stuck_browser = [&](const std::stop_token&) { return ++asked > 0; };
  Script({Refusal("The session timed out while connecting to a Safari instance."), kSession, kDone,
          Refusal("You must enable 'Allow remote automation' in the Developer section")});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
  EXPECT_THAT(RefusalOfSession().advice(), HasSubstr("remote automation is off"));
  EXPECT_EQ(asked, 1);
}

TEST_F(DriverSessionTest, NewDriverIsGivenTimeToFindThatAPhoneIsPaired) {
  const std::string unpaired = Refusal(OnPhone("device is not paired"));
  Script({unpaired, unpaired, unpaired, kSession, kDone, unpaired});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
  setup_.limits.waking = std::chrono::seconds(1);
  setup_.limits.pause = std::chrono::milliseconds(200);
  EXPECT_THAT(RefusalOfSession().advice(), HasSubstr("full Xcode"));
}

TEST_F(DriverSessionTest, RestartsADriverThatDoesNotAnswer) {
  setup_.limits.answer = std::chrono::seconds(2);
  Script({kNoAnswer, kSession, kDone});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
  EXPECT_THAT(Heard(), ElementsAre("start", kNew, "start", kNew, kDelete));
}

TEST_F(DriverSessionTest, RestartsAStuckDriverOnlyOnce) {
  Script({Refusal("The session timed out while connecting to a Safari instance.")});
  EXPECT_THAT(RefusalOfSession().advice(), HasSubstr("does not answer"));
  EXPECT_THAT(Heard(), ElementsAre("start", kNew, "start", kNew));
}

TEST_F(DriverSessionTest, TellsWhyADriverExited) {
  setup_.command.arguments = {"-c", "echo Address in use; exit 3"};
  EXPECT_THAT(RefusalOfSession().advice(), HasSubstr("exited with code 3"));
}

TEST_F(DriverSessionTest, GarbledAnswersAreNoSession) {
  Script({"<html>", R"({"value":7})", R"({"value":{"sessionId":"../x"}})", kSession, kDone});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
  EXPECT_EQ(Heard().back(), kDelete);
}

TEST_F(DriverSessionTest, SessionThatArrivesAfterAStopIsStillDeleted) {
  stop_at_ = "/session";
  Script({kSession, kDone});
  EXPECT_TRUE(DriverSession(setup_, stop_.get_token()).Close());
  EXPECT_THAT(Heard(), ElementsAre("start", kNew, kDelete));
}

TEST_F(DriverSessionTest, StopEndsTheWaitForAPageAndForADeletion) {
  stop_at_ = "/session/S-1/url";
  setup_.limits.answer = std::chrono::hours(1);
  Script({kSession, kNoAnswer});
  DriverSession session(setup_, stop_.get_token());
  EXPECT_THROW(session.Navigate("https://page"), Error);
  EXPECT_FALSE(session.Close());
  EXPECT_EQ(Heard().back(), kDelete);
}

TEST_F(DriverSessionTest, SessionThatDiedWithItsPageCountsAsClosed) {
  Script({kSession, Refusal("", "invalid session id")});
  EXPECT_TRUE(DriverSession(setup_, {}).Close());
}

TEST(SafariFaultsTest, KnownWordsGetTheirFix) {
  const auto on_phone = [](const char* reason) {
    return ExplainRefusal(OnPhone(reason), /*on_phone=*/true).advice;
  };
  EXPECT_THAT(on_phone("Remote Automation is turned off"), HasSubstr("Safari > Advanced"));
  EXPECT_THAT(on_phone("device is not paired"), HasSubstr("devicectl"));
  EXPECT_THAT(on_phone("device is locked"), HasSubstr("Auto-Lock"));
  EXPECT_THAT(on_phone("already paired with a different session"), HasSubstr("quit Safari"));
  EXPECT_EQ(on_phone("something new"), "");
  for (const char* message :
       {"You must enable the 'Allow Remote Automation' option in Safari's Develop menu",
        "You must enable 'Allow remote automation' in the Developer section"}) {
    EXPECT_THAT(ExplainRefusal(message, /*on_phone=*/false).advice,
                HasSubstr("safaridriver --enable"));
  }
}

}  // namespace
}  // namespace paddock::agent
