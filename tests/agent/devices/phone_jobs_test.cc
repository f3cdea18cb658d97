// How jobs go for a device on a cable, and for a browser that is driven from afar.
#include <fmt/core.h>

#include <future>

#include "agent/devices/ios/phone.h"
#include "agent/worker/host_describer.h"
#include "proto/machine/machine_lock.h"
#include "tests/agent/runner_fixture.h"
#include "tests/support/fixtures.h"

namespace paddock::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kUdid = "00008110-000A1B2C3D4E5F60";

// A real phone, whose only tool is a script.
class PhoneJobTest : public RunnerTest {
 protected:
  PhoneJobTest() { Answer("false"); }

  void WriteTool(const std::string& script) {
    WriteFileDurably(folder_.path() / "ideviceinfo", "#!/bin/sh\n" + script);
    std::filesystem::permissions(folder_.path() / "ideviceinfo", std::filesystem::perms::owner_all);
  }

  void Answer(const char* locked) {
    WriteTool(fmt::format(
        "echo '<plist><dict><key>ProductType</key><string>iPhone14,2</string>"
        "<key>ProductVersion</key><string>26.1</string><key>PasswordProtected</key><{}/></dict>"
        "</plist>'",
        locked));
  }

  std::shared_ptr<Phone> MakePhone() {
    return std::make_shared<Phone>(
        kUdid, tools_, [this](const auto&, const auto& description) { described_ = description; });
  }

  v1::Ending Reviewed(v1::Ending ending) {
    v1::Report report;
    report.set_ending(ending);
    const std::shared_ptr<Phone> phone = MakePhone();
    phone->Review(report, phone->Presence(), {});
    return report.ending();
  }

  std::shared_ptr<PhoneTools> tools_ = std::make_shared<PhoneTools>(
      Tools{.supervisor = AgentProgram(), .environment = {{"PATH", folder_.path()}}}, "/no/driver",
      folder_.path(), folder_.path());
  std::optional<v1::DeviceDescription> described_;
};

TEST_F(PhoneJobTest, WhatThePhoneSpoiledIsNotTheArmsFailure) {
  EXPECT_EQ(Reviewed(v1::ENDING_PAGE_DIED), v1::ENDING_PAGE_DIED);
  Answer("true");
  EXPECT_EQ(Reviewed(v1::ENDING_TIMED_OUT), v1::ENDING_LEASE_LOST);
  EXPECT_EQ(Reviewed(v1::ENDING_FINISHED), v1::ENDING_FINISHED);
  WriteTool("echo ERROR: Device $2 not found!; exit 255");
  EXPECT_EQ(Reviewed(v1::ENDING_PAGE_DIED), v1::ENDING_LEASE_LOST);
  EXPECT_EQ(Reviewed(v1::ENDING_FINISHED), v1::ENDING_LEASE_LOST);
}

TEST_F(PhoneJobTest, LockedPhoneHasNoBrowserAndKeepsItsClassWhenItFallsSilent) {
  Answer("true");
  MakePhone()->Check({});
  EXPECT_THAT(described_.value().advice(), ElementsAre(HasSubstr("locked")));
  EXPECT_EQ(described_.value().browsers_size(), 0);

  WriteTool("exit 1");
  MakePhone()->Check({});
  EXPECT_THAT(described_.value().advice(), ElementsAre(HasSubstr("exited with code 1")));
  EXPECT_EQ(described_.value().device_class(), "iphone/iphone14-2");
}

TEST_F(PhoneJobTest, IpadsThatDifferInMemoryAreToldApartOrNotPooled) {
  const auto class_of = [&](const std::string& type, const std::string& storage_bytes) {
    WriteTool(fmt::format(
        "[ $3 = -q ] && echo {} && exit; echo '<plist><dict><key>ProductType</key><string>{}"
        "</string><key>ProductVersion</key><string>26.1</string></dict></plist>'",
        storage_bytes, type));
    MakePhone()->Check({});
    return described_.value().device_class();
  };
  const auto of_new = [&](const std::string& type, const std::string& storage_bytes) {
    std::filesystem::remove_all(folder_.path() / "phones");
    return class_of(type, storage_bytes);
  };
  EXPECT_EQ(of_new("iPad13,16", "256000000000"), "iphone/ipad13-16");
  EXPECT_EQ(of_new("iPad13,4", "512000000000"), "iphone/ipad13-4/8gb");
  EXPECT_EQ(of_new("iPad17,2", "256000000000"), "iphone/ipad17-2/12gb");
  EXPECT_EQ(of_new("iPad13,4", "1000000000000"), "iphone/ipad13-4/16gb");
  EXPECT_EQ(class_of("iPad13,4", "failed"), "iphone/ipad13-4/16gb");
  EXPECT_FALSE(described_.value().hardware().vague());

  const std::string own = of_new("iPad13,4", "failed");
  EXPECT_THAT(own, testing::StartsWith("iphone/ipad13-4/only-"));
  EXPECT_EQ(of_new("iPad13,4", "failed"), own);
  EXPECT_THAT(of_new("iPad30,1", "256000000000"), HasSubstr("/only-"));
  EXPECT_TRUE(described_.value().hardware().vague());
}

struct StandInAttachedDevice final : AttachedDevice {
  explicit StandInAttachedDevice(Site& site) : site(site) {}
  bool IsReady() const override { return true; }
  void AwaitReady(const std::stop_token& /*stop*/) override {}
  std::stop_token Presence() const override { return {}; }
  std::shared_ptr<Site> OpenSite(const std::stop_token& /*stop*/) override {
    return {&site, [](Site*) {}};
  }
  void Review(v1::Report& /*report*/, const std::stop_token& /*presence*/,
              const std::stop_token& /*stop*/) override {}
  Site& site;
};

TEST_F(PhoneJobTest, LostNetworkIsToldFromALostPage) {
  device_.attached = std::make_shared<StandInAttachedDevice>(site_);
  limits_.silence = std::chrono::milliseconds(20);
  const auto falls_silent = [](StandInPage& page) { page.Open(); };
  const auto hangs_up = [](StandInPage& page) {
    page.Open();
    page.socket->OnClose(kPlainClose);
  };
  EXPECT_EQ(Run(falls_silent).ending(), v1::ENDING_TIMED_OUT);
  browser_->page_news.fate = PageFate::kGone;
  EXPECT_EQ(Run(falls_silent).ending(), v1::ENDING_PAGE_DIED);
  EXPECT_EQ(Run(hangs_up).ending(), v1::ENDING_PAGE_DIED);
  browser_->page_news.fate = PageFate::kAlive;
  EXPECT_EQ(Run(falls_silent).ending(), v1::ENDING_LEASE_LOST);
  EXPECT_EQ(Run(hangs_up).ending(), v1::ENDING_LEASE_LOST);
}

TEST_F(PhoneJobTest, LostSessionKeepsTheDriversWords) {
  limits_.silence = std::chrono::milliseconds(20);
  const auto ending = [&](bool hangs_up) {
    const v1::Report report = Run([&](StandInPage& page) {
      page.Open();
      if (hangs_up) page.socket->OnClose(kPlainClose);
    });
    EXPECT_THAT(report.ending_detail(), testing::EndsWith(browser_->page_news.driver_error));
    return report.ending();
  };
  browser_->page_news = {.fate = PageFate::kSessionLost, .driver_error = "invalid session id: "};
  EXPECT_EQ(ending(/*hangs_up=*/true), v1::ENDING_SESSION_LOST);
  EXPECT_EQ(ending(/*hangs_up=*/false), v1::ENDING_SESSION_LOST);
  browser_->page_news = {.driver_error = "the driver did not answer in 10 s"};
  EXPECT_EQ(ending(/*hangs_up=*/true), v1::ENDING_SESSION_LOST);
  EXPECT_EQ(ending(/*hangs_up=*/false), v1::ENDING_TIMED_OUT);
}

TEST_F(PhoneJobTest, BrowserThatCannotStartFailsWithItsFixBeforeTheCooldown) {
  browser_->obstacle = "approve it";
  *job_.mutable_cooldown() = ToProto(Duration(std::chrono::hours(1)));
  const v1::Report report = Run(GoodPage);
  EXPECT_EQ(report.ending(), v1::ENDING_BROWSER_NOT_STARTED);
  EXPECT_EQ(report.ending_detail(), "approve it");
}

TEST_F(PhoneJobTest, PhonesRunSideBySideAndKeepTheComputerAndOtherAgentsOut) {
  device_.description.set_key("one");
  device_.attached = std::make_shared<StandInAttachedDevice>(site_);
  const MachineLock other_phone(folder_.path(), [] {}, {}, FeedingPhones());
  const v1::Report report = Run([&](StandInPage& page) {
    EXPECT_FALSE(MachineLock::Try(folder_.path(), UsingPhone("one")));
    EXPECT_TRUE(MachineLock::Try(folder_.path(), UsingPhone("two")));
    GoodPage(page);
  });
  EXPECT_EQ(report.ending(), v1::ENDING_FINISHED);

  device_.attached = nullptr;
  stop_at_ = v1::PHASE_WAIT;
  EXPECT_EQ(Run(GoodPage).ending(), v1::ENDING_INTERRUPTED);
}

TEST_F(PhoneJobTest, NeitherThePhonesNorTheComputerStarve) {
  Mailbox<std::string> events;
  const auto take = [&](const std::string& who, const LockPurpose& purpose) {
    auto taker = std::async(std::launch::async, [&, who, purpose] {
      const MachineLock lock(folder_.path(), [&] { events.Push("waits"); }, {}, purpose);
      events.Push(who);
    });
    EXPECT_EQ(events.Pop(kNever), "waits");
    return taker;
  };
  for (const auto& [busy, other] : {std::pair(FeedingPhones(), MeasuringComputer()),
                                    std::pair(MeasuringComputer(), FeedingPhones())}) {
    std::optional<MachineLock> running = MachineLock::Try(folder_.path(), busy);
    const std::future<void> first = take("other", other);
    const std::future<void> second = take("busy again", busy);
    running.reset();
    first.wait();
    second.wait();
    EXPECT_EQ(events.Pop(kNever), "other");
    EXPECT_EQ(events.Pop(kNever), "busy again");
  }
}

struct FaultyBrowser final : Browser {
  std::string name() const override { return "safari"; }
  std::string ReadVersion(const std::stop_token& /*stop*/) override { return "26.1"; }
  std::optional<std::filesystem::path> CacheRoot(const std::filesystem::path&) const override {
    return std::nullopt;
  }
  std::unique_ptr<RunningBrowser> Start(const Launch& /*launch*/) override { return nullptr; }
  std::string advice() const override { return advised ? "turn it on" : ""; }
  void Recheck(const std::stop_token& /*stop*/) override { advised = !mended; }
  std::atomic<bool> advised = true;
  std::atomic<bool> mended = false;
};

TEST_F(PhoneJobTest, BrowsersAdviceGoesOnceMendedWithoutAJob) {
  const auto safari = std::make_shared<FaultyBrowser>();
  device_.browsers = {safari};
  device_.description.add_advice("the computer's own");
  Mailbox<v1::AttendRequest> sent;
  AgentState agent_state;
  agent_state.Attach([&](v1::AttendRequest request) { sent.Push(std::move(request)); });
  sent.Pop(kNever);
  const auto next_advice = [&] { return sent.Pop(kNever).value().inventory().devices(0).advice(); };

  const HostDescriber describer(device_, agent_state, std::chrono::milliseconds(10));
  EXPECT_THAT(next_advice(), ElementsAre("the computer's own", "turn it on"));
  safari->mended = true;
  EXPECT_THAT(next_advice(), ElementsAre("the computer's own"));
}

}  // namespace
}  // namespace paddock::agent
