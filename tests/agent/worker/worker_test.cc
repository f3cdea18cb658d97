#include "agent/worker/worker.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "proto/base/random_id.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""h;
using std::chrono_literals::operator""s;

// Time passes only when a test says so.
class StandInClocks {
 public:
  void Pass(const ClockReading& time) {
    const std::scoped_lock lock(mutex_);
    now_.awake += time.awake;
    now_.asleep += time.asleep;
    now_.held_up += time.held_up;
  }

  ClockSource source() {
    return [this] {
      const std::scoped_lock lock(mutex_);
      return now_;
    };
  }

 private:
  std::mutex mutex_;
  ClockReading now_;
};

std::optional<std::string> SleepSeenIn(const ClockReading& time) {
  StandInClocks clocks;
  clocks.Pass({.awake = 1h, .asleep = 1h});
  SleepWatch watch([] {}, clocks.source());
  clocks.Pass(time);
  return watch.Finish();
}

TEST(SleepWatchTest, TellsSleepsAndFreezesFromLoad) {
  EXPECT_EQ(SleepSeenIn({.asleep = 42s}), "the computer slept for 42 s");
  EXPECT_EQ(SleepSeenIn({.awake = 9s, .held_up = 1s}), "the agent was frozen for about 9 s");
  EXPECT_EQ(SleepSeenIn({.awake = 2s}), std::nullopt);
  EXPECT_EQ(SleepSeenIn({.awake = 30s, .held_up = 28s}), std::nullopt);
}

TEST(SleepWatchTest, SystemClocksShowARealFreeze) {
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    const ClockReading before = ReadClocks();
    raise(SIGSTOP);
    const ClockReading after = ReadClocks();
    _exit(after.awake - before.awake >= 1s && after.asleep - before.asleep < 0.2s ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, WUNTRACED);
  SleepFor(1s, {});
  kill(child, SIGCONT);
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

class WorkerTest : public RunnerTest {
 protected:
  WorkerTest() { job_.set_device_key("host"); }

  // Runs `job_` and then each of `next_jobs_`, which come with the acknowledgements.
  void WorkThrough(std::function<void(StandInPage&)> script) {
    browser_->script = std::move(script);
    lab_.on_report = [this](const v1::Report& report, bool wants_job) {
      reports_.push_back(report);
      wanted_job_ = wants_job;
      std::optional<v1::Job> next;
      if (next_jobs_.empty()) {
        if (stop_when_idle_) stop_.request_stop();
      } else if (wants_job) {
        next = next_jobs_.front();
        next_jobs_.pop_front();
        if (stop_with_next_job_) stop_.request_stop();
      }
      return next;
    };
    lab_.Give(job_);
    Work(device_,
         {.lab = lab_,
          .artifacts = artifacts_,
          .read_clocks = clocks_.source(),
          .keep_awake = keep_awake_},
         stop_.get_token());
  }

  v1::Job& AddNextJob() {
    v1::Job& next = next_jobs_.emplace_back(job_);
    next.set_attempt_id(RandomId());
    return next;
  }

  const v1::Report& Reported(int index) { return reports_.at(index); }

  StandInClocks clocks_;
  std::vector<v1::Report> reports_;
  bool wanted_job_ = false;
  std::deque<v1::Job> next_jobs_;
  bool stop_with_next_job_ = false;
  bool stop_when_idle_ = true;
  std::function<std::shared_ptr<void>()> keep_awake_ = [] { return nullptr; };
};

TEST_F(WorkerTest, ComputerIsKeptAwakeWithoutAGapUntilThereIsNoNextJob) {
  AddNextJob();
  std::vector<std::string> events;
  keep_awake_ = [&] {
    events.emplace_back("awake");
    return std::shared_ptr<void>(&events, [&](void*) {
      events.emplace_back("free to sleep");
      stop_.request_stop();
    });
  };
  stop_when_idle_ = false;

  WorkThrough([&](StandInPage& page) {
    events.emplace_back("job");
    GoodPage(page);
  });

  EXPECT_THAT(events, testing::ElementsAre("awake", "job", "job", "free to sleep"));
}

TEST_F(WorkerTest, NextJobKeepsItsOwnCachesAndStartsAfterOldOnesAreGone) {
  AddNextJob();
  AddNextJob().set_campaign_key(RandomId());
  std::vector<bool> had_first_campaign;

  WorkThrough([&](StandInPage& page) {
    had_first_campaign.push_back(fs::exists(device_.installed.cache_root / job_.campaign_key()));
    GoodPage(page);
  });

  EXPECT_THAT(had_first_campaign, testing::ElementsAre(true, true, false));
  EXPECT_EQ(Reported(1).caches().earlier_launches_with_a_run(), 1);
  EXPECT_EQ(Reported(2).ending(), v1::ENDING_FINISHED);
}

TEST_F(WorkerTest, NextJobThatMeetsAStopIsReportedAndNoOtherIsWanted) {
  AddNextJob();
  stop_with_next_job_ = true;

  WorkThrough(GoodPage);

  EXPECT_EQ(Reported(1).ending(), v1::ENDING_INTERRUPTED);
  EXPECT_FALSE(wanted_job_);
}

TEST_F(WorkerTest, SleepStopsAJobThatWouldGoOnAndSparesTheNext) {
  AddNextJob();
  WorkThrough([&](StandInPage& page) {
    page.Open();
    if (reports_.empty()) {
      clocks_.Pass({.asleep = 42s});
    } else {
      page.Finish();
    }
  });

  EXPECT_EQ(Reported(0).ending(), v1::ENDING_SLEPT);
  EXPECT_EQ(Reported(0).ending_detail(), "the computer slept for 42 s");
  EXPECT_EQ(Reported(1).ending(), v1::ENDING_FINISHED);
}

TEST_F(WorkerTest, SleepComesBeforeAFinishADeathAndARevocation) {
  AddNextJob();
  AddNextJob();
  WorkThrough([&](StandInPage& page) {
    page.Open();
    page.MakeRun();
    clocks_.Pass({.awake = 60s});
    if (reports_.empty()) page.Finish();
    if (reports_.size() == 1) page.launch.on_exit("was killed by signal 9");
    if (reports_.size() == 2) lab_.RevokeLatest();
  });

  for (const int index : {0, 1, 2}) EXPECT_EQ(Reported(index).ending(), v1::ENDING_SLEPT) << index;
}

}  // namespace
}  // namespace paddock::agent
