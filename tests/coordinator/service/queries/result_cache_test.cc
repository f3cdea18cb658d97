// What is derived once, what is kept, and what is derived ahead.
#include <atomic>
#include <thread>

#include "coordinator/service/queries/result_follower.h"
#include "proto/machine/machine_lock.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

class ResultCacheTest : public PlayedLab {
 protected:
  ResultCache Cache(std::size_t most_bytes = ResultCache::kMostBytes) {
    return {folder_.path() / "lab.sqlite", [this](const auto& write) { write(*database_); },
            most_bytes};
  }

  // How many devices a read of the table had to read.
  static int DevicesRead(ResultCache& cache, CampaignId campaign = 1) {
    int devices = 0;
    EXPECT_THAT(cache.Results(campaign, {}, [&] { ++devices; }), testing::Not(IsEmpty()));
    return devices;
  }

  const Link one_ = Connect("one");
  const Link two_ = Connect("two");
};

TEST_F(ResultCacheTest, ReadersShareTheFirstRead) {
  Submit(campaign_);
  ResultCache cache = Cache();
  std::atomic<int> devices = 0;
  {
    std::vector<std::jthread> readers;
    readers.reserve(4);
    for (int reader = 0; reader < 4; ++reader) {
      readers.emplace_back([&] { devices += DevicesRead(cache); });
    }
  }
  EXPECT_EQ(devices, 2);
}

TEST_F(ResultCacheTest, AReportMakesOnlyTheRowsOfItsOwnArmAgain) {
  Submit(SampleCampaign(3, "rounds = 2"));
  ResultCache cache = Cache();
  for (int job = 0; job < 3; ++job) Report("one", AskForJob(one_));
  const auto before = cache.Results(1, {}, [] {});
  Report("one", AskForJob(one_));
  EXPECT_EQ(DevicesRead(cache), 1);
  std::set<std::string> remade;
  for (const auto& row : cache.Results(1, {}, [] {})) {
    if (std::ranges::count(before, row) == 0) remade.insert(row->row.arm());
  }
  EXPECT_EQ(remade.size(), 1);
}

TEST_F(ResultCacheTest, TheCampaignReadLongestAgoMakesRoom) {
  for (int campaigns = 0; campaigns < 3; ++campaigns) Submit(SampleCampaign(2, "rounds = 1"));
  Submit(SampleCampaign(20, "rounds = 1"));
  DerivedCampaign one(1);
  one.Results({*database_});
  ResultCache cache = Cache(one.bytes() * 5 / 2);
  for (const CampaignId campaign : {1, 2, 1, 3}) DevicesRead(cache, campaign);
  EXPECT_THAT(cache.Held(), ElementsAre(Key(1), Key(3)));
  // This one could never fit.
  EXPECT_EQ(DevicesRead(cache, 4), 2);
  EXPECT_THAT(cache.Held(), ElementsAre(Key(1), Key(3)));
}

TEST_F(ResultCacheTest, AnEndedCampaignsTableOutlastsTheProcess) {
  Submit(campaign_);
  RunAll(one_);
  RunAll(two_);
  ResultCache first = Cache();
  EXPECT_EQ(DevicesRead(first), 2);
  ResultCache second = Cache();
  EXPECT_EQ(DevicesRead(second), 0);
}

TEST_F(ResultCacheTest, NothingIsFollowedWhileThisComputerIsMeasured) {
  Submit(campaign_);
  Report("one", AskForJob(one_));
  ResultCache cache = Cache();
  ResultFollower follower(cache, folder_.path());
  const Instant now = std::chrono::steady_clock::now();
  {
    const MachineLock job(folder_.path(), [] {}, {});
    follower.Follow(now, [] {});
    EXPECT_THAT(cache.Held(), IsEmpty());
  }
  follower.Follow(now, [] {});
  EXPECT_EQ(DevicesRead(cache), 0);
}

TEST_F(ResultCacheTest, ARunningCampaignIsFollowedAndAnEndedOneIsLetGo) {
  ResultCache cache = Cache();
  ResultFollower follower(cache);
  const Instant now = std::chrono::steady_clock::now();
  follower.Follow(now, [] {});
  Submit(campaign_);
  Report("one", AskForJob(one_));
  follower.Follow(now, [] {});
  EXPECT_EQ(DevicesRead(cache), 0);

  RunAll(one_);
  follower.Follow(now + 24h, [] {});
  EXPECT_EQ(DevicesRead(cache), 0);
  RunAll(two_);
  follower.Follow(now, [] {});
  EXPECT_THAT(cache.Held(), ElementsAre(Key(1)));
  follower.Follow(now + 24h, [] {});
  EXPECT_THAT(cache.Held(), IsEmpty());
}

}  // namespace
}  // namespace paddock
