#include "agent/cache/artifact_cache.h"

#include <gmock/gmock.h>

#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class ArtifactCacheTest : public testing::Test {
 protected:
  fs::path Path() { return cache_.folder().PathOf(model_.sha256()); }

  ScratchFolder folder_;
  FakeLab lab_;
  v1::Artifact model_ = lab_.Offer("model.gguf", "01234567");
  Traffic traffic_;
  ArtifactCache cache_{folder_.path(), lab_};
};

TEST_F(ArtifactCacheTest, ResumesAfterALostConnectionAndFetchesOnlyOnce) {
  lab_.failures = {ErrorCode::kUnavailable};
  cache_.ReadThrough(model_, traffic_, {});
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_THAT(lab_.fetch_offsets, ElementsAre(0, 4));
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, TellsOfEachPieceThatIsFetchedOrReadThrough) {
  std::vector<std::uint64_t> pieces;
  traffic_.on_moved = [&](std::uint64_t bytes) { pieces.push_back(bytes); };
  lab_.failures = {ErrorCode::kUnavailable};
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_THAT(pieces, ElementsAre(4, 4, 8));
  EXPECT_EQ(traffic_.fetched_bytes, 8);
}

TEST_F(ArtifactCacheTest, StopCutsAReadThroughShort) {
  const v1::Artifact large = lab_.Offer("large.gguf", std::string(3 * kChunkBytes, 'x'));
  cache_.Fetch(large, traffic_, {});
  std::stop_source stop;
  traffic_.on_moved = [&](std::uint64_t) { EXPECT_TRUE(stop.request_stop()); };
  EXPECT_THROW(cache_.ReadThrough(large, traffic_, stop.get_token()), Error);
}

TEST_F(ArtifactCacheTest, ReplacesACorruptCopy) {
  WriteFileDurably(Path(), "0123456X");
  cache_.ReadThrough(model_, traffic_, {});
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, GivesUpOnASourceThatSendsOtherBytes) {
  lab_.files[model_.sha256()] = "76543210";
  EXPECT_THROW(cache_.Fetch(model_, traffic_, {}), Error);
  EXPECT_FALSE(fs::exists(Path()));
}

}  // namespace
}  // namespace paddock::agent
