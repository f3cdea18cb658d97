// Which jobs measure quality, and what rows make of them.
#include "coordinator/results/records/quality.h"

#include <random>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/campaign/spec/quality_plan.h"
#include "coordinator/service/campaigns/reopening.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

// Each chunk has one divergence, and its first `differing` positions have another top token.
v1::QualityScores ScoresOf(const std::vector<float>& nats, int differing = 0) {
  v1::QualityScores scores;
  scores.set_gpu_submissions(500);
  for (int position = 0; position < kQualityPositions; ++position) {
    scores.add_divergences(nats[(position / kPositionsPerChunk) % nats.size()]);
    scores.add_same_top(position % kPositionsPerChunk >= differing);
  }
  return scores;
}

class QualityJobsTest : public PlayedLab {
 protected:
  // Two arms, whose models have one reference.
  void Start(const std::string& options = "") {
    v1::Campaign campaign = SampleCampaign(0, R"(
      consistency = false
      model = [{ name = 'A', gguf = 'A.gguf', reference = 'F16.gguf' },
               { name = 'B', gguf = 'B.gguf', reference = 'F16.gguf' }]
      [matrix]
      )" + options);
    campaign.mutable_engines(0)->mutable_builds(0)->mutable_manifest()->set_gives_logits(true);
    PinReferenceEngine(campaign.engines(0), campaign);
    Submit(campaign);
    lab_->Committed();
  }

  // Names each job of the quality check by its model and backend.
  std::vector<std::string> Play(const Link& agent, const v1::QualityScores& scores) {
    std::vector<std::string> jobs;
    for (std::size_t& done = done_[agent->agent()];
         done < agent->jobs.size() || !AskForJob(agent).empty(); ++done) {
      const v1::Job job = agent->jobs.back();
      const v1::PageJob& page = job.page_job();
      v1::Report report = page.has_quality() ? SampleReport({}) : SampleReport();
      if (page.quality().has_text()) *report.mutable_quality_reference() = reference_;
      if (page.quality().has_reference()) *report.mutable_quality_scores() = scores;
      if (page.has_quality()) {
        jobs.push_back(page.model_files(0).file().name() +
                       (page.backend() == v1::BACKEND_CPU ? " cpu" : " gpu"));
        EXPECT_EQ(job.timeout().seconds(), 3600);
      }
      Report(agent->agent(), job.attempt_id(), report);
    }
    return jobs;
  }

  v1::ResultRow FirstRow() { return Read().Results("").at(0); }

  v1::QualityReference reference_ = [] {
    v1::QualityReference whole;
    whole.set_likeliest(1);
    whole.set_drawn(1);
    whole.mutable_token_ids()->Resize(kQualityChunks * kQualityChunkTokens, 1);
    whole.mutable_candidate_ids()->Resize(2 * kQualityPositions, 1);
    whole.mutable_log_probabilities()->Resize(2 * kQualityPositions, -1);
    return whole;
  }();

 private:
  std::map<std::string, std::size_t> done_;
};

TEST_F(QualityJobsTest, TheReferenceRunsOnceInALabAndARowHasItsWorstDevice) {
  const Link first = Connect("a");
  Connect("b");
  Start();
  EXPECT_THAT(Play(first, ScoresOf({0.25}, 9)),
              testing::ElementsAre("F16.gguf cpu", "A.gguf gpu", "B.gguf gpu"));
  Restart();
  const Link again = Connect("b");
  EXPECT_THAT(Play(again, ScoresOf({0.125})), testing::ElementsAre("A.gguf gpu", "B.gguf gpu"));
  EXPECT_EQ(FirstRow().kl_divergence(), 0.25);
  EXPECT_DOUBLE_EQ(FirstRow().top1_agreement(), 6.0 / 7);
  EXPECT_EQ(FirstRow().reference_sha256(), Sha256Hex("F16.gguf"));
}

TEST_F(QualityJobsTest, AReferenceThatIsNotWholeIsTriedOnceAndIsNoFailureOfTheArms) {
  const Link agent = Connect("a");
  reference_.set_log_probabilities(7, NAN);
  Start();
  EXPECT_THAT(Play(agent, {}), testing::ElementsAre("F16.gguf cpu"));
  EXPECT_FALSE(FirstRow().has_kl_divergence());
  EXPECT_EQ(FirstRow().failures(), 0);
  EXPECT_THAT(FirstRow().flags(), testing::Contains("quality_unavailable"));

  reference_.set_log_probabilities(7, -1);
  Campaigns().Reopen(kAda, "campaign.retry", PlanRetry(*database_, "1"));
  lab_->Committed();
  EXPECT_THAT(Play(agent, ScoresOf({0.1})),
              testing::ElementsAre("F16.gguf cpu", "A.gguf gpu", "B.gguf gpu"));
  EXPECT_THAT(FirstRow().flags(), testing::Not(testing::Contains("quality_unavailable")));
}

TEST_F(QualityJobsTest, ADeviceMakesNoReferenceThatIsTooLargeForItsFamily) {
  v1::Campaign campaign = SampleCampaign(
      0, "model = [{ name = 'A', gguf = 'A.gguf', reference = 'F16.gguf' }]\n[matrix]");
  campaign.mutable_engines(0)->mutable_builds(0)->mutable_manifest()->set_gives_logits(true);
  PinReferenceEngine(campaign.engines(0), campaign);
  (*campaign.mutable_devices()->mutable_max_model_bytes())["linux"] = 999;
  EXPECT_THAT(QualityPasses(campaign, campaign.arms(0), description_),
              testing::ElementsAre(Pass::kQuality));
}

TEST(QualityInput, WhatWouldGiveNoFigureOrAWrongOneIsRefused) {
  const auto error_of = [](double bits, std::uint64_t weights) -> std::string {
    v1::Campaign campaign = SampleCampaign(
        0, "model = [{ name = 'A', gguf = 'A.gguf', reference = 'B.gguf' }]\n[matrix]");
    campaign.mutable_models(0)->mutable_facts()->set_parameters(135);
    campaign.mutable_models(1)->mutable_facts()->set_parameters(weights);
    campaign.mutable_models(1)->mutable_facts()->set_bits_per_weight(bits);
    return ErrorOf([&] { RequireReferences(campaign); }).what();
  };
  EXPECT_THAT(error_of(8.5, 135), testing::HasSubstr("name the model as F16"));
  EXPECT_THAT(error_of(16, 360), testing::HasSubstr("is another model"));
  for (const auto& [text, words] : {std::pair{"budget.kl_divergence = 0.1", "with a `reference`"},
                                    {"budget.top1_agreement = 90", "at most 1"},
                                    {"metric = 'sustained'", "with a `duration`"}}) {
    const std::string options = text;
    EXPECT_THAT(ErrorOf([&] { SampleCampaign(1, options); }).what(), testing::HasSubstr(words));
  }
}

TEST_F(QualityJobsTest, ScoresThatTheGpuDidNotMakeGiveNoFigure) {
  const Link agent = Connect("a");
  Start();
  v1::QualityScores scores = ScoresOf({0.1});
  scores.set_gpu_submissions(0);
  Play(agent, scores);
  EXPECT_FALSE(FirstRow().has_kl_divergence());
  EXPECT_THAT(FirstRow().reasons(),
              testing::ElementsAre(testing::StartsWith("gpu_unsupported in the quality pass")));
  EXPECT_EQ(FirstRow().failures(), 0);
}

TEST_F(QualityJobsTest, ABudgetIsMetOnlyByTheWholeInterval) {
  const Link agent = Connect("a");
  for (const auto& [limit, standing] : {std::pair{"kl_divergence = 0.2", "met"},
                                        {"kl_divergence = 0.105", "borderline"},
                                        {"kl_divergence = 0.05", "missed"},
                                        {"top1_agreement = 0.7", "met"},
                                        {"top1_agreement = '95%'", "missed"}}) {
    Start(std::string("[budget]\n") + limit);
    Play(agent, ScoresOf({0.08, 0.12}, 9));
    EXPECT_EQ(FirstRow().budget(), standing) << limit;
  }
}

TEST(QualityIntervals, HoldTheTruthAboutAsOftenAsTheySayWhereTextsDiffer) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same each time.
  std::mt19937 random(1);
  constexpr int kTrials = 1000;
  int nats_held = 0;
  int share_held = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    v1::QualityScores scores;
    for (int chunk = 0; chunk < kQualityChunks; ++chunk) {
      std::exponential_distribution<float> nats(1 /
                                                std::gamma_distribution<float>(8, 0.01)(random));
      std::bernoulli_distribution same(std::uniform_real_distribution(0.7, 0.9)(random));
      for (int position = 0; position < kPositionsPerChunk; ++position) {
        scores.add_divergences(nats(random));
        scores.add_same_top(same(random));
      }
    }
    const v1::RunRecord found = QualityOf(scores, {});
    nats_held += found.kl_low() < 0.08 && 0.08 < found.kl_high() ? 1 : 0;
    share_held += found.top1_low() < 0.8 && 0.8 < found.top1_high() ? 1 : 0;
  }
  EXPECT_NEAR(nats_held, 950, 25);
  EXPECT_NEAR(share_held, 960, 30);
}

TEST(QualityIntervals, PerfectAgreementStillHasALowerEnd) {
  const v1::RunRecord found = QualityOf(ScoresOf({0}), {});
  EXPECT_EQ(found.kl_high(), 0);
  EXPECT_NEAR(found.top1_low(), 0.989, 0.001);
  EXPECT_EQ(found.top1_high(), 1);
}

}  // namespace
}  // namespace paddock
