#include "proto/wire/artifact_folder.h"

#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

TEST(IncomingArtifact, ResumesAndAppearsOnlyWhenWhole) {
  const ScratchFolder scratch;
  const ArtifactFolder folder(scratch.path());
  const std::string sha256 = Sha256Hex("abcdef");
  IncomingArtifact(folder, sha256, 6).Append("abc");
  IncomingArtifact incoming(folder, sha256, 6);
  EXPECT_EQ(incoming.received(), 3);
  EXPECT_EQ(ErrorOf([&] { incoming.Finish(); }).code(), ErrorCode::kUnavailable);

  incoming.Append("XXX");
  EXPECT_EQ(ErrorOf([&] { incoming.Finish(); }).code(), ErrorCode::kDataLoss);
  EXPECT_FALSE(folder.Has(sha256));
  incoming.Append("abcdef");
  incoming.Finish();
  EXPECT_EQ(ReadFile(folder.PathOf(sha256)), "abcdef");

  EXPECT_TRUE(folder.HasIntact(sha256));
  WriteFileDurably(folder.PathOf(sha256), "abcdeX");
  EXPECT_FALSE(folder.HasIntact(sha256));
  EXPECT_FALSE(folder.Has(sha256));
}

}  // namespace
}  // namespace paddock
