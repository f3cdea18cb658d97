#include "tests/coordinator/played_campaign.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kWords = "asking its driver gave: invalid session id";

// Arm A loses its session in the timed jobs that `loses` picks.
Records PlayLosing(int rounds, const std::function<bool(const Job&)>& loses) {
  const v1::Campaign campaign = SampleCampaign(2, fmt::format("rounds = {}", rounds));
  return PlayWith(campaign, [&](const Job& job, v1::Report& report) {
    if (job.arm != 0 || job.pass != Pass::kTimed || !loses(job)) return;
    report.set_ending(v1::ENDING_SESSION_LOST);
    report.set_ending_detail(kWords);
  });
}

std::vector<std::string> Failures(const Records& records) {
  std::vector<std::string> failures;
  for (const v1::RunRecord& record : records) {
    if (record.status() != "failed") continue;
    EXPECT_THAT(record.error_message(), HasSubstr(kWords));
    failures.push_back(fmt::format("{} {} {}.{}", record.error_fault(), record.error_cause(),
                                   record.round(), record.attempt()));
  }
  return failures;
}

TEST(LostSession, IsTheLabsFaultAndItsRoundIsRepeated) {
  const Records records =
      PlayLosing(3, [](const Job& job) { return job.round == 2 && job.attempt == 1; });
  EXPECT_THAT(Failures(records), ElementsAre("lab session_lost 2.1"));
  for (const v1::ResultRow& row : RowsOf(records)) EXPECT_EQ(row.fewest_rounds(), 3);
}

TEST(LostSession, ThatHappensAgainMuchLaterIsStillTheLabs) {
  const auto loses = [](const Job& job) { return job.round % 2 == 1 && job.attempt == 1; };
  EXPECT_THAT(Failures(PlayLosing(4, loses)),
              ElementsAre("lab session_lost 1.1", "lab session_lost 3.1"));
}

TEST(LostSession, IsRepeatedOnlyOnce) {
  EXPECT_THAT(Failures(PlayLosing(3, [](const Job& job) { return job.round == 1; })),
              ElementsAre("lab session_lost 1.1", "arm page_killed 1.2"));
}

TEST(LostSession, InEveryJobIsTheArmsAndStopsIt) {
  const auto always = [](const Job&) { return true; };
  EXPECT_THAT(Failures(PlayLosing(1, always)),
              ElementsAre("lab session_lost 1.1", "arm page_killed 1.2"));
  const Records records = PlayLosing(6, always);
  EXPECT_THAT(Failures(records),
              ElementsAre("lab session_lost 1.1", "arm page_killed 2.1", "arm page_killed 3.1"));
  const std::vector<v1::ResultRow> rows = RowsOf(records);
  EXPECT_THAT(rows.at(0).reasons(), testing::Contains(testing::StartsWith("page_killed")));
  EXPECT_EQ(rows.at(1).fewest_rounds(), 6);
}

TEST(LostSession, WithEvidenceOfMemoryIsTheArmsAtOnce) {
  v1::Report report;
  report.set_ending(v1::ENDING_SESSION_LOST);
  report.set_system_oom_kills(1);
  const Outcome outcome = OutcomeOf(SampleCampaign(1), Job(), report, std::nullopt, {});
  EXPECT_EQ(outcome.state, JobState::kArmFailed);
  EXPECT_EQ(outcome.cause, "out_of_memory");
}

TEST(SafariWithNoWebGpu, IsToldOfTheSystemThatItNeeds) {
  v1::Report report;
  report.set_ending(v1::ENDING_PAGE_FAILED);
  report.mutable_page_failure()->set_kind(v1::PageFailure::KIND_NO_USABLE_GPU);
  report.mutable_environment();
  const auto message_in = [&](const char* browser) {
    report.mutable_browser()->set_name(browser);
    return Diagnose(SampleCampaign(1), Job(), report).value().message;
  };
  EXPECT_THAT(message_in("safari"), HasSubstr("macOS 26"));
  EXPECT_EQ(message_in("firefox"), "");
}

}  // namespace
}  // namespace paddock
