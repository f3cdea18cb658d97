// A model of a new format, from a folder or the hub to the job's message.
#include "coordinator/models/model_library.h"

#include <absl/strings/strip.h>

#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>

#include "coordinator/campaign/spec/check_plan.h"
#include "coordinator/cli/commands/campaign_source.h"
#include "coordinator/engines/bundles.h"
#include "coordinator/models/local_models.h"
#include "coordinator/service/jobs/job_message.h"
#include "proto/http_client/url.h"
#include "proto/http_server/http_server.h"
#include "tests/coordinator/models/toy_format.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kCommit = "c0ffee0000000000000000000000000000000000";

class ModelTreeTest : public testing::Test {
 protected:
  ModelTreeTest() {
    Write("share/harness/index.html", "");
    Write("share/engines/llama.cpp/jspi/manifest.json",
          R"({"variant": "jspi", "formats": ["gguf"]})");
    Write("share/engines/toys/plain/manifest.json", R"({"variant": "plain", "formats": ["toy"]})");
    hub_.Start({.answer = [this](const WebRequest& request) { return AnswerAsHub(request); }});
    setenv("HF_ENDPOINT", HubUrl().c_str(), 1);
  }
  ~ModelTreeTest() override { unsetenv("HF_ENDPOINT"); }

  [[nodiscard]] std::string HubUrl() const {
    return fmt::format("http://127.0.0.1:{}", hub_.port());
  }

  void Write(const std::string& path, const std::string& content) const {
    fs::create_directories((folder_.path() / path).parent_path());
    WriteFileDurably(folder_.path() / path, content);
  }

  // The repository o/r has the model in its folder small/. Like the real hub, this one gives the
  // SHA-256 only of weights, and Git's hash of the other files.
  [[nodiscard]] WebResponse AnswerAsHub(const WebRequest& request) const {
    const std::string target = Unescape(request.path());
    if (target == "/api/models/o/r/tree/main") {
      nlohmann::json listing;
      for (const auto& [path, content] : tree_) {
        listing.push_back({{"type", "file"}, {"path", "small/" + path}});
      }
      return {.body = listing.dump()};
    }
    absl::string_view path = target;
    // Only a HEAD may name the branch, which can move.
    const bool found =
        absl::ConsumePrefix(&path, fmt::format("/o/r/resolve/{}/small/", kCommit)) ||
        (request.method == "HEAD" && absl::ConsumePrefix(&path, "/o/r/resolve/main/small/"));
    const auto file = tree_.find(std::string(path));
    if (!found || file == tree_.end()) return {.status = 404};
    const std::size_t digits = file->first.starts_with("weights/") ? 64 : 40;
    return {.headers = {{"X-Repo-Commit", kCommit},
                        {"ETag", '"' + Sha256Hex(file->second).substr(0, digits) + '"'}},
            .body = file->second};
  }

  // As `paddock run` and the lab do between them, with the model on this disk too.
  v1::Campaign Submit(const std::string& model, const std::string& engine = "toys",
                      const std::string& options = "") {
    for (const auto& [path, content] : tree_) Write("small/" + path, content);
    Write("c.toml",
          fmt::format("{}\n[matrix]\nmodel = '{}'\nengine = '{}'", options, model, engine));
    const CampaignSource source = ReadCampaignSource(ReadCampaignFile(folder_.path() / "c.toml"));
    for (const auto& [path, file] : source.uploads) {
      std::string unsent = ReadFile(path);
      const auto read = [&](std::string& piece) {
        piece = std::exchange(unsent, "");
        return !piece.empty();
      };
      library_.Receive(file, 0, read, nobody_);
    }
    ParsedCampaign parsed =
        ParseCampaign(source.file.name(), source.file.content(), library_.HubView(nobody_));
    AttachLocalModels(source.file, &artifacts_, parsed);
    PinBundles(folder_.path() / "share", {}, {}, &artifacts_, parsed);
    library_.Pin(parsed.campaign, nobody_);
    library_.Fetch(parsed.campaign, nobody_);
    return parsed.campaign;
  }

  static v1::Job FirstJobOf(const v1::Campaign& campaign) {
    DeviceQueue queue({Job()});
    const Job& job = queue.Lease(RandomId(), [](const Job&) {});
    return JobMessage(campaign, SampleDevice().description, queue, job);
  }

  // The paths in the job's message. Each must come with its own hash, and be there to fetch.
  [[nodiscard]] std::vector<std::string> FetchablePaths(const v1::Job& job) const {
    std::vector<std::string> paths;
    for (const v1::ModelLocation& location : job.page_job().model_files()) {
      const v1::Artifact& file = location.file();
      const std::string& content = tree_.at(paths.emplace_back(file.name()));
      EXPECT_EQ(file.sha256(), Sha256Hex(content));
      EXPECT_EQ(file.size_bytes(), content.size());
      EXPECT_EQ(ReadFile(artifacts_.PathOf(file.sha256())), content);
      EXPECT_TRUE(NamesFile(job, file.sha256()));
    }
    return paths;
  }

  ToyFormat format_;
  std::map<std::string, std::string> tree_ = {
      {"README.md", "no part of it"},
      {"config.txt", "135"},
      {"graphs/full.toy", "weights/1/part #1.bin\nweights/2/part #1.bin\nempty\n"},
      {"graphs/q4.toy", "weights/q4.bin"},
      {"empty", ""},
      {"text/chat.jinja", "[{{ messages[0].content }}]"},
      {"weights/1/part #1.bin", "one"},
      {"weights/2/part #1.bin", "two"},
      {"weights/q4.bin", "four"}};
  ScratchFolder folder_;
  ArtifactFolder artifacts_{folder_.path() / "artifacts"};
  ModelLibrary library_{artifacts_, folder_.path() / "synthetic", std::nullopt};
  TransferObserver nobody_ = {.on_tick = [] {}, .on_transfer = [](const v1::Transfer&) {}};
  HttpServer hub_{{.name = "the stand-in hub"}};
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest gives a fixture its parameter so.
class ModelTreeFrom : public ModelTreeTest, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(EachPlace, ModelTreeFrom,
                         testing::Values("small", "small/", "small/graphs/full.toy",
                                         "hf:o/r/small/graphs/full.toy", "hf:o/r:full"));

TEST_P(ModelTreeFrom, ReachesTheJobWithItsPathsAndItsPrompt) {
  const v1::Campaign campaign = Submit(GetParam());
  ASSERT_EQ(campaign.models(0).problem().detail(), "");
  EXPECT_EQ(campaign.models(0).facts().format(), "toy");
  EXPECT_EQ(campaign.models(0).facts().parameters(), 135);

  const v1::Job job = FirstJobOf(campaign);
  EXPECT_THAT(FetchablePaths(job),
              ElementsAre("graphs/full.toy", "config.txt", "weights/1/part #1.bin",
                          "weights/2/part #1.bin", "empty", "text/chat.jinja"));
  EXPECT_EQ(job.page_job().formatted_prompt(), "[Explain tides to a child.]");
  EXPECT_EQ(job.page_job().engine_builds(0).manifest().variant(), "plain");
}

TEST_F(ModelTreeTest, IsRefusedForAnEngineThatDoesNotTakeIt) {
  for (const char* model : {"small", "hf:o/r:*"}) {
    EXPECT_THAT(ErrorOf([&] { Submit(model, "llama.cpp"); }).what(),
                HasSubstr(R"(c.toml:4: `engine` is "llama.cpp", which takes no Toy model)"));
  }
  EXPECT_THAT(ErrorOf([&] { Submit("synthetic:tiny/Q8_0"); }).what(),
              HasSubstr("takes no GGUF model"));
}

TEST_F(ModelTreeTest, IsCheckedOnlyByAnEngineThatTakesIt) {
  const v1::Campaign campaign = Submit("small");
  const std::vector<Pass> passes =
      CheckPasses(campaign, campaign.arms(0), SampleDevice().description);
  EXPECT_FALSE(passes.empty());
  EXPECT_THAT(passes, testing::Each(testing::ResultOf(RunsOtherEngine, false)));
}

TEST(CheckPlan, AnotherFormatsTextIsReadWithAPartnerOnlyWhereBothArePrecise) {
  v1::Campaign campaign;
  campaign.set_consistency(true);
  campaign.mutable_reference_engine()->set_name("llama.cpp");
  campaign.mutable_reference_engine()->add_builds();
  v1::EngineManifest& manifest = *campaign.add_engines()->add_builds()->mutable_manifest();
  manifest.add_formats("litertlm");
  manifest.add_backends(v1::BACKEND_CPU);
  manifest.set_no_forced_decoding(true);
  for (const char* file : {"m.litertlm", "m.gguf"}) {
    v1::Model& model = *campaign.add_models();
    model.set_name("m");
    model.add_files()->set_name(file);
    model.mutable_facts()->set_bits_per_weight(8.2);
  }
  v1::Arm arm;
  arm.set_variant("auto");
  arm.set_backend(v1::BACKEND_CPU);
  const v1::DeviceDescription device = SampleDevice().description;
  EXPECT_THAT(CheckPasses(campaign, arm, device),
              testing::ElementsAre(Pass::kSample, Pass::kReadByBuiltIn));
  EXPECT_EQ(&ModelOfPass(campaign, arm, Pass::kSample), &campaign.models(0));
  EXPECT_EQ(&ModelOfPass(campaign, arm, Pass::kReadByBuiltIn), &campaign.models(1));
  for (const int coarse : {0, 1}) {
    v1::Campaign other = campaign;
    other.mutable_models(coarse)->mutable_facts()->set_bits_per_weight(5.3);
    EXPECT_THAT(CheckPasses(other, arm, device), testing::IsEmpty());
  }
}

TEST_F(ModelTreeTest, ASweepFindsEachAndAnOptionalFileMayBeAbsent) {
  tree_.erase("text/chat.jinja");
  v1::Campaign campaign = Submit("hf:o/r:*");
  ASSERT_EQ(campaign.arms_size(), 2);
  EXPECT_EQ(campaign.models(1).reference(), "hf:o/r:Q4");
  EXPECT_EQ(campaign.models(1).hub().revision(), kCommit);
  campaign.mutable_arms()->SwapElements(0, 1);
  EXPECT_THAT(FetchablePaths(FirstJobOf(campaign)),
              ElementsAre("graphs/q4.toy", "config.txt", "weights/q4.bin"));
}

TEST_F(ModelTreeTest, APageThatFetchesItGetsEachFilesAddress) {
  const v1::Job job = FirstJobOf(Submit("hf:o/r:full", "toys", "fetch = 'browser'"));
  EXPECT_EQ(job.page_job().model_files(3).hub_url(),
            HubUrl() + "/o/r/resolve/" + kCommit + "/small/weights/2/part%20%231.bin");
  EXPECT_FALSE(artifacts_.Has(Sha256Hex("two")));
}

TEST_F(ModelTreeTest, ALostFileIsFetchedAgain) {
  const v1::Campaign campaign = Submit("hf:o/r:full");
  fs::remove(artifacts_.PathOf(Sha256Hex("two")));
  library_.Mend(campaign.models(0), nobody_);
  EXPECT_EQ(FetchablePaths(FirstJobOf(campaign)).size(), 6);
}

TEST_F(ModelTreeTest, AMissingFileIsNamed) {
  tree_.erase("weights/q4.bin");
  EXPECT_THAT(ErrorOf([&] { Submit("small/graphs/q4.toy"); }).what(),
              HasSubstr("small/weights/q4.bin, which can't be read"));
  EXPECT_THAT(Submit("hf:o/r:q4").models(0).problem().detail(),
              HasSubstr("404 for o/r/small/weights/q4.bin"));
}

class ModelTreeListing : public ModelTreeFrom {};

INSTANTIATE_TEST_SUITE_P(StrayPaths, ModelTreeListing,
                         testing::Values("../c.toml", "weights/../../c.toml", "/c.toml",
                                         "config.txt"));

TEST_P(ModelTreeListing, ThatLeavesItsFolderOrRepeatsIsRefused) {
  tree_["graphs/full.toy"] = GetParam();
  const auto says_so = HasSubstr(fmt::format("graphs/full.toy lists \"{}\"", GetParam()));
  EXPECT_THAT(ErrorOf([&] { Submit("small"); }).what(), says_so);
  const v1::Model on_hub = Submit("hf:o/r:full").models(0);
  EXPECT_EQ(on_hub.problem().ending(), v1::ENDING_MODEL_DAMAGED);
  EXPECT_THAT(on_hub.problem().detail(), says_so);

  // A client of the API lists the files itself.
  v1::CampaignFile file;
  v1::LocalModel& local = (*file.mutable_local_models())["small"];
  local.add_files()->set_name("config.txt");
  local.add_files()->set_name(GetParam());
  ParsedCampaign parsed = ParseCampaign("c.toml", "matrix.model = 'small'");
  EXPECT_THAT(ErrorOf([&] { AttachLocalModels(file, nullptr, parsed); }).what(),
              HasSubstr("give each its own path"));
}

}  // namespace
}  // namespace paddock
