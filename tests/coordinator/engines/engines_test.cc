// Finding engines, and choosing among their builds.
#include "coordinator/engines/engines.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "coordinator/campaign/spec/lookup.h"
#include "coordinator/campaign/spec/offered_builds.h"
#include "coordinator/engines/bundles.h"
#include "proto/base/error.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kPortable =
    R"("adapter": "llama.cpp", "glueVersion": 1, "maxThreads": 1,
       "backends": ["BACKEND_CPU", "BACKEND_WEBGPU"])";

class EnginesTest : public testing::Test {
 protected:
  EnginesTest() {
    Write("harness/page.js", "");
    Install("llama.cpp", "asyncify", kPortable);
    Install("llama.cpp", "jspi", std::string(kPortable) + R"(, "preference": 1)");
    Install("llama.cpp", "simd", R"("adapter": "llama.cpp", "maxThreads": 8, "preference": 2,
                                    "backends": ["BACKEND_CPU"], "tunedKernels": true,
                                    "glueVersion": 1)");
  }

  void Write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((share_.path() / name).parent_path());
    std::ofstream(share_.path() / name) << content;
  }

  void Install(const std::string& engine, const std::string& variant,
               const std::string& fields) const {
    Write("engines/" + engine + "/" + variant + "/manifest.json",
          R"({"variant": ")" + variant + R"(", )" + fields + "}");
  }

  [[nodiscard]] v1::Campaign Pinned(const std::string& file,
                                    const std::vector<v1::HostEngine>& on_hosts = {}) const {
    ParsedCampaign parsed = ParseCampaign("c.toml", file, {}, {"mine"});
    PinBundles(share_.path(), {}, on_hosts, nullptr, parsed);
    return parsed.campaign;
  }

  // The variants that the matrix's first arm is offered.
  [[nodiscard]] std::vector<std::string> Offered(const std::string& matrix) const {
    const v1::Campaign campaign = Pinned("[matrix]\nmodel = 'a.gguf'\n" + matrix);
    std::vector<std::string> variants;
    for (const v1::EngineBuild* build : OfferedBuilds(campaign, campaign.arms(0))) {
      variants.push_back(build->manifest().variant());
    }
    return variants;
  }

  void ExpectRefusal(const std::string& matrix, const std::string& words) const {
    EXPECT_THAT([&] { return Offered(matrix); }, ThrowsMessage<Error>(HasSubstr(words)));
  }

 private:
  ScratchFolder share_;
};

TEST_F(EnginesTest, AnArmIsOfferedTheBuildsThatFitItBestFirst) {
  EXPECT_THAT(Offered("backend = 'cpu'"), ElementsAre("simd", "jspi", "asyncify"));
  EXPECT_THAT(Offered("backend = 'webgpu'"), ElementsAre("jspi", "asyncify"));
  EXPECT_THAT(Offered("backend = 'cpu'\nthreads = 2"), ElementsAre("simd"));
  EXPECT_THAT(Offered("backend = 'cpu'\nvariant = 'JSPI'"), ElementsAre("jspi"));
}

TEST_F(EnginesTest, AnArmThatNoBuildFitsIsRefused) {
  ExpectRefusal("variant = 'simd'", "no webgpu backend");
  ExpectRefusal("variant = 'jpsi'", "did you mean `jspi`?");
  ExpectRefusal("backend = 'cpu'\nthreads = 9", "at most 8");
  ExpectRefusal("backend = 'cpu'\nthreads = 2\nvariant = 'jspi'", "at most 1");
  ExpectRefusal("engine = 'wllama'", "harness/build.sh");
}

TEST_F(EnginesTest, ANewEngineNeedsOnlyItsManifests) {
  Install("other", "plain", R"("adapter": "other")");
  Install("other", "fast", R"("adapter": "other", "preference": 5)");
  EXPECT_THAT(Offered("engine = 'other'"), ElementsAre("fast", "plain"));
  ExpectRefusal("engine = 'other'\nvariant = 'jspi'", "use one of: auto, fast, plain");
  EXPECT_THAT(Offered("backend = 'cpu'\nengine = ['llama.cpp', 'other']"),
              ElementsAre("simd", "jspi", "asyncify"));
}

TEST_F(EnginesTest, AnEngineThatNeedsTextIsRefusedOtherWorkloads) {
  Install("other", "plain", R"("adapter": "other", "needs": ["jspi", "text-prompt"])");
  const std::string both = "engine = ['other', 'llama.cpp']\n[[workload]]\n";
  EXPECT_THAT(Offered(both + "prompt = 'Hi'"), ElementsAre("plain"));
  ExpectRefusal(both + "prompt_tokens = 8", "c.toml:3");
  ExpectRefusal(both + "prompt_tokens = 8", R"(workload "pp8" has `prompt_tokens`; give it a)");
  ExpectRefusal(both + "prompt = 'Hi'\ndepth = 4", R"(workload "chat" has `depth`)");
  EXPECT_THAT(Offered("[[workload]]\nprompt_tokens = 8"), ElementsAre("jspi", "asyncify"));
}

TEST_F(EnginesTest, AnArmIsOfferedOnlyBuildsThatTakeItsModelsFormat) {
  Install("other", "graphs", R"("adapter": "other", "formats": ["onnx"])");
  ExpectRefusal("engine = 'other'",
                R"(c.toml:3: `engine` is "other", which takes no GGUF model such as "a.gguf")");
  Install("other", "both", R"("adapter": "other", "formats": ["onnx", "gguf"])");
  EXPECT_THAT(Offered("engine = 'other'"), ElementsAre("both"));
}

TEST_F(EnginesTest, OneOnTheHostMustTakeTheFormatOfItsArmsModel) {
  v1::HostEngine engine;
  engine.set_name("mine");
  const auto pin = [&] {
    return Pinned("matrix = { model = 'a.gguf', engine = 'mine' }", {engine});
  };
  EXPECT_NO_THROW(pin());
  engine.mutable_manifest()->add_formats("onnx");
  EXPECT_THAT(pin, ThrowsMessage<Error>(HasSubstr("takes no GGUF model")));
  engine.set_name("another");
  EXPECT_NO_THROW(pin());
}

TEST_F(EnginesTest, EachGetsTheFormatThatItTakesOfANamedModel) {
  Install("other", "plain", R"("adapter": "other", "formats": ["onnx"])");
  const std::string models = R"([[model]]
name = "small"
onnx = "s.onnx"
mlc = "s"
gguf = "s.gguf"
[[model]]
name = "large"
gguf = "l.gguf"
)";
  const v1::Campaign campaign =
      Pinned(models + "onnx = 'l.onnx'\n[matrix]\nengine = ['other', 'llama.cpp']");
  std::vector<std::string> arms;
  for (const v1::Arm& arm : campaign.arms()) {
    arms.push_back(arm.name() + " " + ModelOf(campaign, arm).reference());
  }
  EXPECT_THAT(arms, ElementsAre("small/other s.onnx", "small/llama.cpp s.gguf",
                                "large/other l.onnx", "large/llama.cpp l.gguf"));
  EXPECT_EQ(campaign.models_size(), 4);
  EXPECT_THAT([&] { return Pinned(models + "[matrix]\nengine = 'other'"); },
              ThrowsMessage<Error>(HasSubstr(R"(takes none of the formats of "large")")));
  EXPECT_EQ(Pinned(models + "[matrix]\nengine = 'other'\nmodel = 'Small'").arms_size(), 1);
}

TEST_F(EnginesTest, ABuildOfAnEarlierPaddockIsRefusedWhereItIsUsed) {
  Install("main", "jspi", R"("adapter": "llama.cpp")");
  ExpectRefusal("engine = 'main'", "version of Paddock; run `paddock engines build main --src");
  EXPECT_THAT(Offered(""), ElementsAre("jspi", "asyncify"));

  // The consistency check would use it.
  Install("other", "plain", R"("adapter": "other")");
  Install("llama.cpp", "asyncify", R"("adapter": "llama.cpp")");
  ExpectRefusal("engine = 'other'", "run `wasm/build.sh asyncify`");
}

TEST_F(EnginesTest, TheTunedEngineKeepsItsKernelsAndItsOwnFolder) {
  const std::string patched = std::string(kPortable) + R"(, "engineVersion": "v1-tuned+a")";
  Install("main", "jspi", kPortable);
  Install("llama.cpp-tuned", "jspi", patched);
  Install("llama.cpp-tuned", "simd", patched + R"(, "tunedKernels": true, "preference": 2)");
  EXPECT_THAT(Offered("backend = 'cpu'\nengine = ['llama.cpp-tuned', 'main']"),
              ElementsAre("simd", "jspi"));
  ExpectRefusal("engine = 'llama.cpp-tuned'\nvariant = 'relaxed'", "build.sh --tuned relaxed`");

  Install("llama.cpp-tuned", "jspi", kPortable);
  ExpectRefusal("engine = 'llama.cpp-tuned'", "holds a jspi build of another engine");
  Install("llama.cpp", "jspi", patched);
  ExpectRefusal("engine = 'main'", "the folder of llama.cpp holds");
}

TEST(UploadedEngine, IsRefusedIfAnEarlierPaddockBuiltIt) {
  const ScratchFolder folder;
  ArtifactFolder artifacts(folder.path());
  const auto upload = [&](const std::string& fields) {
    const std::string manifest =
        R"({"variant": "jspi", "engineVersion": "1", "buildConfig": "Debug",
                                     "integration": {"sdk": "C"}, )" +
        fields + "}";
    v1::Engine engine;
    engine.set_name("main");
    v1::Artifact& file = *engine.add_builds()->mutable_bundle()->add_files();
    file.set_name("manifest.json");
    file.set_sha256(artifacts.Add(manifest));
    file.set_size_bytes(manifest.size());
    return CheckUploadedEngine(engine, artifacts);
  };
  EXPECT_EQ(upload(kPortable).builds_size(), 1);
  EXPECT_THAT([&] { upload(R"("adapter": "llama.cpp")"); },
              ThrowsMessage<Error>(HasSubstr("built by another version of Paddock")));
}

TEST_F(EnginesTest, ACheckoutWithNoTunedBuildMeetsThePortableOneOfAnother) {
  Install("old", "asyncify", kPortable);
  Install("old", "jspi", kPortable);
  const std::string both = "backend = 'cpu'\nengine = ['llama.cpp', 'old']\n";
  EXPECT_THAT(Offered("engine = 'old'"), ElementsAre("jspi", "asyncify"));
  EXPECT_THAT(Offered(both), ElementsAre("jspi", "asyncify"));
}

}  // namespace
}  // namespace paddock
