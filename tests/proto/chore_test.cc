// Heavy work and jobs take turns, by a lock in a scratch folder.
#include "proto/machine/chore.h"

#include <atomic>
#include <future>

#include "coordinator/models/model_library.h"
#include "coordinator/rpc/send_gate.h"
#include "proto/base/waiting.h"
#include "proto/machine/chore_pause.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;

class ChoreTest : public testing::Test {
 protected:
  // Gives up after a while, so that a job that is starved fails its test.
  MachineLock StartJob(const LockPurpose& purpose = MeasuringComputer()) {
    const auto give_up = [deadline = Clock::now() + 30s] {
      if (Clock::now() > deadline) throw Error(ErrorCode::kDeadlineExceeded, "the job starved");
    };
    return {folder_.path(), [] {}, {}, purpose, give_up};
  }

  bool IsFree() { return MachineLock::Try(folder_.path(), MeasuringComputer()).has_value(); }

  ChoreOptions GivingUpAtAWait() {
    return {.lock_folder = folder_.path(),
            .on_tick = [] { throw Error(ErrorCode::kCancelled, "it waits"); }};
  }

  ScratchFolder folder_;
};

TEST_F(ChoreTest, WaitsForAJobAndSaysSo) {
  std::optional<MachineLock> job = StartJob();
  Chore chore({.lock_folder = folder_.path(), .on_wait = [&] { job.reset(); }});
  chore.Step();
  EXPECT_FALSE(job);
  EXPECT_FALSE(IsFree());
  chore.Pause();
  EXPECT_TRUE(IsFree());
}

TEST_F(ChoreTest, OnlyLightWorkGoesAheadOfAJob) {
  const MachineLock job = StartJob();
  Chore chore(GivingUpAtAWait());
  chore.StepFor(kLightWorkBytes - 1)();
  EXPECT_THROW(chore.StepFor(2)(), Error);
}

TEST_F(ChoreTest, RunsBesidePhonesAndOtherChores) {
  const MachineLock phone = StartJob(FeedingPhones());
  Chore one(GivingUpAtAWait());
  Chore other(GivingUpAtAWait());
  one.Step();
  EXPECT_NO_THROW(other.Step());
}

TEST_F(ChoreTest, EndlessWorkAndEndlessJobsBothGetOnAndNeverOverlap) {
  std::atomic<int> steps = 0;
  const std::jthread worker([&](const std::stop_token& stop) {
    Chore chore({.lock_folder = folder_.path(), .turn = 300ms, .idle_limit = 1min});
    for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) {
      chore.Step();
      ++steps;
    }
  });
  while (steps == 0) std::this_thread::sleep_for(1ms);
  for (int jobs = 0, before = 0; jobs < 3; ++jobs) {
    const MachineLock job = StartJob();
    EXPECT_GT(steps, before);
    before = steps;
    std::this_thread::sleep_for(600ms);
    EXPECT_EQ(steps, before);
  }
}

TEST_F(ChoreTest, WorkThatIsStuckHoldsUpNoJob) {
  ChoreOptions options = GivingUpAtAWait();
  options.idle_limit = 100ms;
  Chore chore(options);
  chore.Step();
  const MachineLock job = StartJob();
  EXPECT_THROW(chore.Step(), Error);
}

TEST_F(ChoreTest, TheTwoEndsOfAnUploadGetTheirTurnsTogether) {
  Chore sender(GivingUpAtAWait());
  Chore receiver(GivingUpAtAWait());
  sender.Step();
  sender.Pause();
  receiver.Step();
  std::promise<void> in_line;
  const std::jthread job(
      [&] { const MachineLock lock(folder_.path(), [&] { in_line.set_value(); }, {}); });
  in_line.get_future().wait();
  EXPECT_NO_THROW(sender.Step());
  sender.Pause();
  receiver.Pause();
}

TEST_F(ChoreTest, APausedChoreLetsAJobInAndThenWaitsForIt) {
  Chore chore(GivingUpAtAWait());
  chore.Step();
  std::optional<MachineLock> job;
  PauseChoresDuring([&] { job = MachineLock::Try(folder_.path(), MeasuringComputer()); });
  EXPECT_TRUE(job);
  EXPECT_THROW(chore.Step(), Error);
}

TEST_F(ChoreTest, APausedChoreLeavesTheLine) {
  std::optional<MachineLock> job = StartJob();
  Mailbox<bool> in_line;
  auto work = std::async(std::launch::async, [&] {
    Chore({.lock_folder = folder_.path(), .on_tick = [&] { in_line.Push(true); }}).Step();
  });
  EXPECT_TRUE(in_line.Pop(Clock::now() + 30s));
  PauseChoresDuring([&] {
    job.reset();
    job = StartJob();
  });
  EXPECT_EQ(work.wait_for(500ms), std::future_status::timeout);
  job.reset();
  work.get();
}

TEST_F(ChoreTest, GoesOnWhereThereCanBeNoLock) {
  Chore chore({.lock_folder = folder_.path() / "missing"});
  EXPECT_NO_THROW(chore.Step());
}

TEST_F(ChoreTest, NoLargeModelIsMadeDuringAJob) {
  const ArtifactFolder artifacts(folder_.path() / "artifacts");
  ModelLibrary library(artifacts, folder_.path() / "synthetic", folder_.path());
  const auto make = [&](const std::string& shape) {
    v1::Campaign campaign;
    v1::SyntheticModel& model = *campaign.add_models()->mutable_synthetic();
    model.set_shape(shape);
    model.set_quant("Q8_0");
    const TransferObserver observer = {.on_tick = GivingUpAtAWait().on_tick,
                                       .on_transfer = [](const v1::Transfer&) {}};
    library.Pin(campaign, observer);
    library.Fetch(campaign, observer);
  };
  const MachineLock job = StartJob();
  make("tiny");
  EXPECT_STREQ(ErrorOf([&] { make("135m"); }).what(), "it waits");
}

class SendGateTest : public ChoreTest {
 protected:
  // The next amount above `least` that the gate allows.
  std::size_t Allowed(std::size_t least = 0) {
    for (const auto deadline = Clock::now() + 30s; Clock::now() < deadline;) {
      gate_.Ask([this](std::size_t bytes) { answers_.Push(bytes); });
      if (const std::size_t bytes = answers_.Pop(deadline).value_or(0); bytes > least) return bytes;
    }
    return 0;
  }

  Mailbox<std::size_t> answers_;
  SendGate gate_{{.lock_folder = folder_.path(), .idle_limit = 2s}, /*trickle_interval=*/500ms};
};

TEST_F(SendGateTest, AJobThatIsStillFetchingHoldsBackNothing) {
  const MachineLock job = StartJob();
  EXPECT_EQ(Allowed(), kChunkBytes);
}

TEST_F(SendGateTest, FilesTrickleDuringAJobAndGoBeforeTheNext) {
  {
    const MachineLock job = StartJob();
    const MachineLock quiet = StartJob(KeepingQuiet());
    EXPECT_EQ(Allowed(), 1);
    EXPECT_EQ(Allowed(), 1);
  }
  auto next_job = std::async(std::launch::async, [&] { return StartJob(); });
  EXPECT_EQ(Allowed(/*least=*/1), kChunkBytes);
  EXPECT_EQ(next_job.wait_for(500ms), std::future_status::timeout);
  EXPECT_NO_THROW(next_job.get());
}

}  // namespace
}  // namespace paddock
