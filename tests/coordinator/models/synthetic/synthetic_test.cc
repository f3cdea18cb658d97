#include "coordinator/models/synthetic/synthetic.h"

#include <gtest/gtest.h>

#include "coordinator/campaign/spec/synthetic_shapes.h"
#include "proto/wire/digest.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

// Labs on different computers compare results of these models, which they know by their hashes.
// A compiler that fuses multiplications and additions, as those for Arm do, rounds some weights
// the other way.
TEST(SyntheticModel, HasTheSameBytesOnEveryComputer) {
  const ScratchFolder folder;
  std::string hashes;
  for (const std::string_view quant : kSyntheticQuants) {
    v1::SyntheticModel model;
    model.set_shape("tiny");
    model.set_quant(std::string(quant));
    WriteSynthetic(model, folder.path() / "model", [](std::uint64_t) {});
    hashes += Sha256Hex(ReadFile(folder.path() / "model"));
  }
  EXPECT_EQ(Sha256Hex(hashes), "ab82e814a78e64b71ee987099cd0daf553023c86a6b35788376efe348cedfaf1");
}

}  // namespace
}  // namespace paddock
