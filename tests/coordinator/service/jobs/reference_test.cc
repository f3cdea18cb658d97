// Which reference each kind of arm is checked against.
#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/results/records/agreement.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

v1::Engine EngineOf(const std::string& name, const std::vector<std::string>& variants) {
  v1::Engine engine;
  engine.set_name(name);
  engine.set_on_host(variants.empty());
  for (const std::string& variant : variants) {
    v1::EngineBuild& build = *engine.add_builds();
    build.mutable_bundle()->set_sha256(fmt::format("{}:{}", name, variant));
    build.mutable_manifest()->set_variant(variant);
    build.mutable_manifest()->set_tuned_kernels(variant == "simd");
    build.mutable_manifest()->set_no_forced_decoding(name == "wllama");
  }
  return engine;
}

class ReferenceTest : public PlayedLab {
 protected:
  void InstallNative() {
    v1::HostEngine& native = *description_.add_host_engines();
    native.set_name("native");
    native.set_sha256("native:");
    native.mutable_manifest()->add_backends(v1::BACKEND_CPU);
    native.mutable_manifest()->add_backends(v1::BACKEND_VULKAN);
  }

  // Runs a campaign of one arm, and names each job of its check by what ran, and on what.
  std::vector<std::string> Check(const v1::Engine& engine, const std::string& backend) {
    v1::Campaign campaign = SampleCampaign(1, "rounds = 3", backend);
    *campaign.mutable_engines(0) = engine;
    if (engine.on_host()) campaign.mutable_arms(0)->set_browser("none");
    campaign.mutable_models(0)->mutable_files(0)->set_size_bytes(model_bytes_);
    PinReferenceEngine(EngineOf("llama.cpp", {"simd", "jspi"}), campaign);
    if (!agent_) agent_ = Connect("a");
    Submit(campaign);
    lab_->Committed();

    std::vector<std::string> jobs;
    for (; done_ < agent_->jobs.size() || !AskForJob(agent_).empty(); ++done_) {
      const v1::Job job = agent_->jobs.back();
      const v1::PageJob& page = job.page_job();
      const char* given = page.baseline().text().empty() ? "is fed" : "reads";
      const std::string name =
          fmt::format("{} {} {}", BundleOf(job), page.backend() == v1::BACKEND_CPU ? "cpu" : "gpu",
                      page.has_baseline() ? given : "writes");
      const bool timed = page.workload().name() != "consistency";
      if (!timed) jobs.push_back(name);
      Report("a", job.attempt_id(), ReportOf(job, timed, name));
    }
    return jobs;
  }

  v1::ResultRow WarmRow() { return Read().Results("").at(0); }

  std::uint64_t model_bytes_ = 1000;
  // Of the job with that name, the positions that are wrong.
  std::map<std::string, std::vector<int>> wrong_;
  std::set<std::string> out_of_memory_;

 private:
  static std::string BundleOf(const v1::Job& job) {
    return job.host_engine().empty() ? job.page_job().engine_builds(0).bundle().sha256()
                                     : job.host_engine() + ":";
  }

  v1::Report ReportOf(const v1::Job& job, bool timed, const std::string& name) {
    const v1::PageJob& page = job.page_job();
    v1::Report report = SampleReport();
    if (!timed)
      report = CheckReport(page.has_baseline() ? Pass::kForced : Pass::kOwnReference, wrong_[name]);
    if (page.has_baseline()) *report.mutable_baseline() = page.baseline();
    for (v1::Run& run : *report.mutable_runs()) run.set_text("The moon pulls");
    report.mutable_engine()->set_bundle_sha256(BundleOf(job));
    report.mutable_engine()->set_backend(page.backend());
    report.mutable_browser()->set_name(job.browser());
    if (!job.host_engine().empty()) *report.mutable_host_engine() = description_.host_engines(0);
    if (out_of_memory_.contains(name)) {
      report.set_ending(v1::ENDING_PAGE_FAILED);
      report.mutable_page_failure()->set_kind(v1::PageFailure::KIND_OUT_OF_MEMORY);
    }
    return report;
  }

  Link agent_;
  std::size_t done_ = 0;
};

const std::vector<int> kMany = {10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 105, 110, 115, 120, 125};

TEST_F(ReferenceTest, TunedKernelsAreHeldAgainstThePortableOnesWhichAreNotChecked) {
  InstallNative();
  wrong_["llama.cpp:simd cpu is fed"] = kMany;
  EXPECT_THAT(Check(EngineOf("llama.cpp", {"simd"}), "cpu"),
              ElementsAre("llama.cpp:jspi cpu writes", "llama.cpp:simd cpu is fed"));
  EXPECT_THAT(WarmRow().flags(), ElementsAre("inconsistent"));
  EXPECT_THAT(Check(EngineOf("llama.cpp", {"jspi"}), "cpu"), IsEmpty());
  EXPECT_THAT(WarmRow().flags(), IsEmpty());
}

TEST_F(ReferenceTest, ABranchThatAgreesWithItsOwnCpuIsStillHeldAgainstTheBuiltInEngine) {
  EXPECT_THAT(Check(EngineOf("llama.cpp", {"jspi"}), "webgpu"),
              ElementsAre("llama.cpp:jspi cpu writes", "llama.cpp:jspi gpu is fed"));
  EXPECT_THAT(
      Check(EngineOf("branch", {"jspi"}), "webgpu"),
      ElementsAre("branch:jspi cpu writes", "branch:jspi gpu is fed", "branch:jspi gpu is fed"));
  wrong_["branch:jspi cpu is fed"] = kMany;
  EXPECT_THAT(Check(EngineOf("branch", {"jspi"}), "cpu"), ElementsAre("branch:jspi cpu is fed"));
  EXPECT_THAT(WarmRow().flags(), ElementsAre("inconsistent"));
}

TEST_F(ReferenceTest, NativeArmsAreChecked) {
  InstallNative();
  EXPECT_THAT(Check(EngineOf("native", {}), "cpu"),
              ElementsAre("llama.cpp:jspi cpu writes", "native: cpu is fed"));
  EXPECT_THAT(Check(EngineOf("native", {}), "webgpu"), ElementsAre("native: gpu is fed"));
  EXPECT_EQ(WarmRow().agreement(), "same");
}

TEST_F(ReferenceTest, NativeStandsInWhereTheModelDoesNotFitTheHeap) {
  InstallNative();
  model_bytes_ = std::uint64_t{3} << 30;
  out_of_memory_ = {"llama.cpp:jspi cpu writes"};
  EXPECT_THAT(
      Check(EngineOf("llama.cpp", {"jspi"}), "webgpu"),
      ElementsAre("llama.cpp:jspi cpu writes", "native: cpu writes", "llama.cpp:jspi gpu is fed"));
  EXPECT_THAT(WarmRow().flags(), IsEmpty());
  model_bytes_ = std::uint64_t{5} << 30;
  EXPECT_THAT(Check(EngineOf("llama.cpp", {"jspi"}), "webgpu"),
              ElementsAre("llama.cpp:jspi gpu is fed"));
  Read().ForEachRecord("",
                       [](const auto& record) { EXPECT_EQ(record.checked_against(), "native"); });
}

TEST_F(ReferenceTest, AReferenceThatFailsLeavesOneRowThatSaysItIsUnchecked) {
  out_of_memory_ = {"llama.cpp:jspi cpu writes"};
  Check(EngineOf("branch", {"simd"}), "cpu");
  EXPECT_EQ(std::ranges::count(Read().Results(""), "warm", &v1::ResultRow::regime), 1);
  EXPECT_EQ(WarmRow().failures(), 0);
  EXPECT_THAT(WarmRow().flags(), ElementsAre("consistency_unavailable"));
}

TEST_F(ReferenceTest, AnEngineThatCantBeFedWritesASampleForTheBuiltInOneToRead) {
  const v1::Engine wllama = EngineOf("wllama", {"jspi"});
  EXPECT_THAT(Check(wllama, "webgpu"),
              ElementsAre("wllama:jspi gpu writes", "llama.cpp:jspi cpu reads"));
  EXPECT_EQ(WarmRow().agreement(), "same");
  wrong_["llama.cpp:jspi cpu reads"] = kMany;
  Check(wllama, "webgpu");
  EXPECT_THAT(WarmRow().flags(), Contains("inconsistent"));
}

TEST(Sample, IsWrongWhereMostOfItsTokensHaveNoText) {
  v1::Report report;
  report.mutable_forced_decoding()->add_top_token_ids(1);
  report.mutable_forced_decoding()->add_margins(0);
  report.mutable_forced_decoding()->add_logit_deviations(1);
  EXPECT_TRUE(AgreementOf(FindingOf(Pass::kReadByBuiltIn, report, 128, "pc")).IsInconsistent());
}

TEST_F(ReferenceTest, ABranchThatOnlyItsOwnCpuCheckedSaysSo) {
  out_of_memory_ = {"llama.cpp:jspi cpu writes"};
  Check(EngineOf("branch", {"jspi"}), "webgpu");
  EXPECT_EQ(WarmRow().agreement(), "same");
  EXPECT_THAT(WarmRow().flags(), ElementsAre("consistency_unavailable"));
}

// The margins are those of SmolLM2-135M, in standard deviations of its logits.
TEST(Sample, IsWrongFromWhereABadChoiceStartsALoop) {
  const auto wrong_rate = [](int loop_from, int bad_at, double margin) {
    v1::Report report;
    v1::ForcedDecoding& forced = *report.mutable_forced_decoding();
    for (int position = 0; position < 100; ++position) {
      forced.add_top_token_ids(position <= loop_from ? position : 1000 + (position % 2));
      forced.add_margins(position == bad_at ? margin : 0);
      forced.add_logit_deviations(1);
    }
    return FindingOf(Pass::kReadByBuiltIn, report, 128, "pc").wrong_token_rate();
  };
  EXPECT_EQ(wrong_rate(0, 0, 3.9), 1) << "!!!! from the start";
  EXPECT_EQ(wrong_rate(40, 40, 3.9), 0.6) << "and after a sound start";
  EXPECT_EQ(wrong_rate(40, 40, 0.1), 0) << "a small model may loop by itself";
  EXPECT_EQ(wrong_rate(100, 40, 3.9), 0.01) << "text may split into other tokens than made it";
}

}  // namespace
}  // namespace paddock
