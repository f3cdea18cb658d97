#include "coordinator/cli/views/progress_view.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

// It is made while standard error is captured, and so finds no terminal.
class ProgressLogTest : public testing::Test {
 protected:
  std::string Log(const v1::WatchCampaignResponse& progress) {
    testing::internal::CaptureStderr();
    if (!view_) view_.emplace();
    view_->Show(progress, now_ += 500ms);
    return testing::internal::GetCapturedStderr();
  }

  std::optional<ProgressView> view_;
  ProgressView::Clock::time_point now_;
};

v1::WatchCampaignResponse Waiting(const std::string& reason, int devices) {
  v1::WatchCampaignResponse progress;
  progress.set_state("running");
  for (int index = 0; index < devices; ++index) {
    v1::DeviceActivity& activity = *progress.add_devices();
    activity.set_device("d" + std::to_string(index));
    activity.set_waiting_for(reason);
  }
  return progress;
}

TEST_F(ProgressLogTest, SaysAReasonOnceAndANewOneAtOnce) {
  EXPECT_THAT(Log(Waiting("a fan", 1)), HasSubstr("d0: waiting for a fan\n"));
  for (int update = 0; update < 100; ++update) EXPECT_EQ(Log(Waiting("a fan", 1)), "");
  EXPECT_EQ(Log(Waiting("its agent", 1)), "d0: waiting for its agent\n");
  EXPECT_EQ(Log(Waiting("a fan", 1)), "d0: waiting for a fan\n");
}

TEST_F(ProgressLogTest, SaysLaterWhatCameBackTooSoon) {
  Log(Waiting("a fan", 1));
  Log(Waiting("its agent", 1));
  EXPECT_THAT(Log(Waiting("a fan", 1)), Not(HasSubstr("a fan")));
  now_ += 10s;
  EXPECT_THAT(Log(Waiting("a fan", 1)), HasSubstr("a fan"));
}

TEST_F(ProgressLogTest, StaysShortForAFleetThatNeverRests) {
  std::string log;
  for (int update = 0; update < 120; ++update) {
    v1::WatchCampaignResponse progress = Waiting("its agent", 20);
    progress.set_jobs_done(update * 50);
    v1::DeviceGroup& group = *progress.add_other_devices();
    group.set_waiting_for("its agent");
    group.set_devices(9980 - update);
    log += Log(progress);
  }
  EXPECT_THAT(log, HasSubstr("d0, d1, d2 and 9997 more: waiting for its agent\n"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 12);
}

}  // namespace
}  // namespace paddock
