#include "coordinator/campaign/strategies/placement.h"
#include "coordinator/results/diagnosis/diagnosis.h"
#include "tests/coordinator/samples.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NoGpuTest : public testing::Test {
 protected:
  NoGpuTest() {
    device_.description.add_browsers()->set_name("chromium");
    device_.description.set_no_gpu(true);
  }

  [[nodiscard]] Placement Placed() const { return PlaceCampaign(campaign_, {device_}).at(0); }

  [[nodiscard]] std::vector<Job> JobsOf(std::uint32_t arm) const {
    std::vector<Job> jobs = Placed().jobs;
    std::erase_if(jobs, [&](const Job& job) { return job.arm != arm; });
    return jobs;
  }

  v1::Campaign campaign_ = ParseCampaign("c.toml", R"(rounds = 2
consistency = false
[matrix]
model = "synthetic:tiny/Q8_0"
backend = ["webgpu", "cpu"])")
                               .campaign;
  LabDevice device_ = {.name = "box", .online = true};
};

TEST_F(NoGpuTest, AGpuArmFailsOnceAsUnsupportedAndIsNeverTried) {
  EXPECT_EQ(Placed().reason, "runs 1 of 2 arms: the device has no GPU");
  const std::vector<Job> jobs = JobsOf(0);
  EXPECT_THAT(jobs, ElementsAre(testing::Field(&Job::state, JobState::kArmFailed),
                                testing::Field(&Job::state, JobState::kNotRun)));
  const Diagnosis diagnosis =
      Diagnose(campaign_, jobs.at(0), ForeseenFailure(campaign_, jobs.at(0))).value();
  EXPECT_EQ(diagnosis.cause, &cause::kGpuUnsupported);
  EXPECT_FALSE(diagnosis.lab_fault);
  EXPECT_THAT(diagnosis.message, HasSubstr("backend = \"cpu\""));
  EXPECT_TRUE(std::ranges::all_of(JobsOf(1), &Job::pending));
}

TEST_F(NoGpuTest, ItIsTriedWhereASoftwareAdapterMayRunIt) {
  campaign_.set_allow_software_gpu(true);
  EXPECT_EQ(Placed().reason, "runs every arm");
}

TEST_F(NoGpuTest, ItIsTriedWhereTheAgentIsNotSure) {
  device_.description.set_no_gpu(false);
  EXPECT_EQ(Placed().reason, "runs every arm");
}

TEST_F(NoGpuTest, ItIsTriedWhereTheClassHasAGpu) {
  device_.description.mutable_hardware()->add_gpus("NVIDIA 2684");
  EXPECT_EQ(Placed().reason, "runs every arm");
}

}  // namespace
}  // namespace paddock
