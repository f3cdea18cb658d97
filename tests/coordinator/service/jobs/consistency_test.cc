#include <numeric>

#include "coordinator/campaign/spec/formatted_prompt.h"
#include "coordinator/cli/views/results_view.h"
#include "coordinator/results/compare/comparison.h"
#include "proto/base/output_format.h"
#include "tests/coordinator/played_campaign.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;

// Arm A's GPU is wrong at these positions, and arm B's nowhere.
Records PlayWrongAt(const std::vector<int>& wrong) {
  return PlayWith(SampleCampaign(2, "", "webgpu"), [&](const Job& job, v1::Report& report) {
    if (job.pass == Pass::kForced && job.arm == 0) report = CheckReport(job.pass, wrong);
  });
}

std::vector<int> First(int count) {
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

TEST(Agreement, CountsOneWrongPositionAsOne) {
  const Records records = PlayWrongAt({5});
  const v1::RunRecord& run = *std::ranges::find(records, "A", &v1::RunRecord::arm);
  EXPECT_DOUBLE_EQ(run.agreement_rate(), 127.0 / 128);
  EXPECT_EQ(run.first_disagreement(), 5);
  EXPECT_THAT(run.disagreement_margins(), ElementsAre(0.25));
}

TEST(Agreement, HasItsReading) {
  for (const auto& [wrong, reading] : {std::pair{0, "same"},
                                       {6, "near_ties"},
                                       {7, "borderline"},
                                       {12, "borderline"},
                                       {13, "systematic_error"},
                                       {128, "broken"}}) {
    const v1::ResultRow row = RowsOf(PlayWrongAt(First(wrong))).at(0);
    EXPECT_EQ(row.agreement(), reading);
    EXPECT_EQ(row.flags_size(), wrong > 12 ? 1 : 0);
  }
}

TEST(Agreement, NearTiesAloneNeverMakeAnArmInconsistent) {
  const auto row_with = [](const std::function<void(v1::ForcedDecoding&)>& change) {
    return OnlyRow(
        PlayWith(SampleCampaign(1, "", "webgpu"), [&](const Job& job, v1::Report& report) {
          if (job.pass != Pass::kForced) return;
          report = CheckReport(job.pass, First(30));
          change(*report.mutable_forced_decoding());
        }));
  };
  const auto with_deviation = [&](double deviation) {
    return row_with(
        [&](auto& forced) { std::ranges::fill(*forced.mutable_logit_deviations(), deviation); });
  };
  EXPECT_EQ(with_deviation(3).agreement(), "near_ties");
  EXPECT_EQ(with_deviation(3).wrong_token_rate(), 0);
  EXPECT_THAT(with_deviation(3).flags(), testing::IsEmpty());
  EXPECT_EQ(row_with([](auto& forced) { forced.clear_logit_deviations(); }).agreement(),
            "near_ties");
  // A kernel that leaves all logits alike makes every choice a tie.
  const v1::ResultRow flat = row_with([](auto& forced) {
    std::ranges::fill(*forced.mutable_logit_deviations(), 0);
    std::ranges::fill(*forced.mutable_margins(), 0);
  });
  EXPECT_THAT(flat.flags(), ElementsAre("inconsistent"));
}

TEST(Agreement, AWrongSpeedIsFlaggedWhereverItAppears) {
  const Records records = PlayWrongAt(First(20));
  for (const v1::RunRecord& record : records) {
    EXPECT_EQ(std::ranges::count(record.flags(), "inconsistent"), record.arm() == "A" ? 1 : 0);
  }
  const v1::ResultRow cold = RowsOf(records, "cold").at(0);
  EXPECT_THAT(RenderResults({cold}, Format::kTable),
              testing::ContainsRegex("cold .* inconsistent\n"));
  const CampaignResults results = Gathered(records);
  for (const v1::Comparison& row : Compare(results, results, "B")) {
    EXPECT_THAT(row.flags(), Contains("inconsistent"));
    EXPECT_EQ(row.regression(), row.regime() == "warm" ? "inconsistent" : "");
  }
  EXPECT_EQ(Compare(results, results, "A").at(0).regression(), "");
}

class ConsistencyTest : public PlayedLab {
 protected:
  // Runs the agent's jobs, and names each by its pass.
  std::string Work(const Link& agent, const std::function<v1::Ending(char pass)>& ending_of = {}) {
    std::string passes;
    for (std::size_t& done = jobs_done_[agent];
         done < agent->jobs.size() || !AskForJob(agent).empty(); ++done) {
      const v1::PageJob& page = agent->jobs.back().page_job();
      v1::Report report = SampleReport();
      passes += 't';
      if (page.backend() == v1::BACKEND_CPU) {
        report = CheckReport(Pass::kOwnReference);
        passes.back() = 'b';
      } else if (page.has_baseline()) {
        report = CheckReport(Pass::kForced);
        *report.mutable_baseline() = page.baseline();
        passes.back() = 'f';
      }
      if (ending_of) report.set_ending(ending_of(passes.back()));
      Report(agent->agent(), agent->jobs.back().attempt_id(), report);
    }
    return passes;
  }

  static v1::Ending ReferenceDies(char pass) {
    return pass == 'b' ? v1::ENDING_PAGE_DIED : v1::ENDING_FINISHED;
  }

  void SubmitSample() {
    Submit(SampleCampaign(1, "rounds = 3", "webgpu"));
    lab_->Committed();
  }

  v1::ResultRow WarmRow() { return Read().Results("").at(0); }

  std::map<Link, std::size_t> jobs_done_;
};

TEST_F(ConsistencyTest, RunsAfterTheTimedRoundsAndTheirRepeats) {
  const Link agent = Connect("a");
  SubmitSample();
  int jobs = 0;
  EXPECT_EQ(
      Work(agent,
           [&](char) { return ++jobs == 3 ? v1::ENDING_BROWSER_EXITED : v1::ENDING_FINISHED; }),
      "ttttbf");
  EXPECT_EQ(FromProto(agent->jobs.back().cooldown()), Duration::zero());
  EXPECT_EQ(WarmRow().agreement(), "same");
  EXPECT_TRUE(Status().Progress(1).finished());
}

TEST_F(ConsistencyTest, KeepsAReferenceForItsModelEngineBrowserAndPrompt) {
  const Link agent = Connect("a");
  const auto passes_after = [&](const std::function<void(v1::Campaign&)>& change) {
    v1::Campaign campaign = SampleCampaign(1, "rounds = 1", "webgpu");
    change(campaign);
    Submit(campaign);
    return Work(agent);
  };
  EXPECT_EQ(passes_after([](auto&) {}), "tbf");
  EXPECT_EQ(passes_after([](auto&) {}), "tf");
  EXPECT_EQ(passes_after([](v1::Campaign& other) { other.mutable_workloads(0)->set_prompt("x"); }),
            "tbf");
  EXPECT_EQ(passes_after([](v1::Campaign& other) {
              other.mutable_models(0)->mutable_files(0)->set_sha256(Sha256Hex("other"));
            }),
            "tbf");
}

TEST_F(ConsistencyTest, EachJobCarriesTheTextOfItsOwnPrompt) {
  const Link agent = Connect("a");
  v1::Campaign campaign = SampleCampaign(1, "rounds = 1", "webgpu");
  campaign.mutable_workloads(0)->set_prompt_tokens(8);
  PinPrompt(UsualWorkload(), std::string("User: ") + kUsualPrompt, *campaign.mutable_models(0));
  Submit(campaign);
  ASSERT_EQ(Work(agent), "tbf");
  EXPECT_EQ(agent->jobs[0].page_job().formatted_prompt(), "");
  EXPECT_EQ(agent->jobs[1].page_job().formatted_prompt(), "User: Explain tides to a child.");
  EXPECT_EQ(agent->jobs[2].page_job().formatted_prompt(), "User: Explain tides to a child.");
}

TEST_F(ConsistencyTest, ADeviceThatCantMakeAReferenceBorrowsOneAndSaysSo) {
  const Link small = Connect("a");
  SubmitSample();
  EXPECT_EQ(Work(small, ReferenceDies), "tttb");
  EXPECT_THAT(WarmRow().flags(), ElementsAre("consistency_unavailable"));
  EXPECT_EQ(WarmRow().n(), 3);
  EXPECT_EQ(WarmRow().failures(), 0);
  EXPECT_THAT(WarmRow().reasons(0), testing::StartsWith("page_killed in the baseline pass"));

  const Link large = Connect("b");
  SubmitSample();
  EXPECT_EQ(Work(large), "tttbf");
  EXPECT_EQ(Work(small, ReferenceDies), "tttf");
  EXPECT_THAT(WarmRow().flags(), ElementsAre("borrowed_baseline"));
}

TEST_F(ConsistencyTest, AnArmThatNeverRanIsNotChecked) {
  const Link agent = Connect("a");
  SubmitSample();
  EXPECT_EQ(Work(agent, [](char) { return v1::ENDING_TIMED_OUT; }), "tt");
  EXPECT_TRUE(Status().Progress(1).finished());
  EXPECT_EQ(WarmRow().not_run(), 1);
}

}  // namespace
}  // namespace paddock
