#include "agent/cache/cache_space.h"

#include <gmock/gmock.h>

#include "agent/base/read_files.h"
#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Each file is named by a letter, and has 100 bytes. A tenth of the disk is the reserve.
class CacheSpaceTest : public testing::Test {
 protected:
  std::vector<v1::Artifact> Files(const std::string& letters) {
    std::vector<v1::Artifact> files;
    for (const char letter : letters) files.push_back(lab_.Offer("", std::string(100, letter)));
    return files;
  }

  // Each is used later than those before it.
  void Store(const std::string& letters, const std::string& suffix = "") {
    for (const v1::Artifact& file : Files(letters)) {
      const fs::path path = folder_.path() / (file.sha256() + suffix);
      WriteFileDurably(path, lab_.files[file.sha256()]);
      fs::last_write_time(path, long_ago_ += std::chrono::seconds(1));
    }
  }

  std::string Stored() const {
    std::string letters;
    for (const fs::path& path : ListFolder(folder_.path())) letters += ReadFile(path).front();
    std::ranges::sort(letters);
    return letters;
  }

  CacheSpace Space(std::optional<std::uint64_t> cap, std::uint64_t disk_bytes = 1'000'000) {
    const auto read_disk = [this, disk_bytes](const fs::path&) {
      return fs::space_info{.capacity = disk_bytes,
                            .available = disk_bytes - (100 * Stored().size())};
    };
    return {folder_.path(), {.cap_bytes = cap, .read_disk = read_disk}};
  }

  ScratchFolder folder_;
  FakeLab lab_;
  fs::file_time_type long_ago_ = fs::file_time_type::clock::now() - std::chrono::hours(1);
};

TEST_F(CacheSpaceTest, EvictsTheLeastRecentlyUsedAndNoMoreThanItMust) {
  Store("a");
  Store("p", ".partial");
  Store("bc");
  Space(400).MakeRoom(Files("a"), {});
  Space(400).MakeRoom(Files("xy"), {});
  EXPECT_EQ(Stored(), "ac");
}

TEST_F(CacheSpaceTest, LeavesTheDiskItsReserve) {
  Store("abcd");
  Space(std::nullopt, 500).MakeRoom(Files("x"), {});
  EXPECT_EQ(Stored(), "bcd");
}

TEST_F(CacheSpaceTest, SparesRunningJobsAndThePrefetchList) {
  CacheSpace space = Space(300);
  CacheSpace::Claim running = space.MakeRoom(Files("a"), {});
  Store("abc");
  space.MakeRoom(Files("x"), Files("b"));
  EXPECT_EQ(Stored(), "ab");

  running.reset();
  space.MakeRoom(Files("xy"), Files("b"));
  EXPECT_EQ(Stored(), "b");
}

TEST_F(CacheSpaceTest, TakesAsMuchOfThePrefetchListAsFits) {
  Store("c");
  const CacheSpace::Claim claim = Space(300).MakeRoom(Files("x"), Files("xabc"));
  EXPECT_EQ(claim->size(), 3);
  EXPECT_FALSE(claim->contains(Files("b")[0].sha256()));
  EXPECT_EQ(Stored(), "c");
}

TEST_F(CacheSpaceTest, PrefetchListGivesWayToTheJobsOwnFiles) {
  Store("ab");
  Space(200).MakeRoom(Files("x"), Files("ab"));
  EXPECT_EQ(Stored(), "a");
}

TEST_F(CacheSpaceTest, JobThatCannotFitEvictsNothingAndOneThatFetchesNothingAlwaysFits) {
  Store("abc");
  EXPECT_THAT(
      [&] { Space(150).MakeRoom(Files("xy"), {}); },
      ThrowsMessage<Error>(HasSubstr("take 200 B, and the agent's cache has room for 150 B")));
  EXPECT_EQ(Space(150).MakeRoom(Files("ab"), {})->size(), 2);
  EXPECT_EQ(Stored(), "abc");
}

}  // namespace
}  // namespace paddock::agent
