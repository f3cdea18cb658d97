#include <cstdlib>
#include <fstream>

#include "coordinator/models/hub/hub_settings.h"
#include "coordinator/models/hub/rate_limit.h"
#include "tests/coordinator/samples.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

namespace fs = std::filesystem;
using std::chrono::seconds;

TEST(RateLimit, ThePauseIsTheHubsOwnOrElseDoubles) {
  const auto pause = [](int status, const std::string& quota, int retry_after, int earlier = 0) {
    const HttpResponse response = {
        .status = status, .headers = {{"ratelimit", quota}}, .retry_after = seconds(retry_after)};
    return PauseAskedBy(response, earlier).value_or(seconds(-1)).count();
  };
  EXPECT_EQ(pause(429, R"("api";r=0;t=55)", 7), 56);
  EXPECT_EQ(pause(429, R"("api";r=9;t=55, "resolvers" ; r=0 ; t=200)", 0), 201);
  EXPECT_EQ(pause(429, R"("api";r=10;t=55)", 7), 8);
  EXPECT_EQ(pause(503, "", 7), 8);
  EXPECT_EQ(pause(429, R"("api";r=0;t=99999999999999999999)", 0), 1);
  EXPECT_EQ(pause(429, "", 0, 2), 4);
  EXPECT_EQ(pause(429, "", 0, 4), 8);
  EXPECT_EQ(pause(503, R"("api";r=0;t=55)", 0), -1);
  EXPECT_EQ(pause(200, R"("api";r=0;t=55)", 7), -1);
}

// The user's own token and cache are out of sight.
class HubSettingsTest : public testing::Test {
 protected:
  HubSettingsTest() {
    for (const char* name : {"HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_TOKEN", "HF_TOKEN_PATH",
                             "HUGGING_FACE_HUB_TOKEN", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                             "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "LLAMA_CACHE"}) {
      const char* value = std::getenv(name);
      before_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
    setenv("HOME", home_.path().c_str(), 1);
  }
  ~HubSettingsTest() override {
    for (const auto& [name, value] : before_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  fs::path Put(const std::string& path, const std::string& content) {
    fs::create_directories((home_.path() / path).parent_path());
    std::ofstream(home_.path() / path) << content;
    return home_.path() / path;
  }

  ScratchFolder home_;
  std::map<std::string, std::optional<std::string>> before_;
};

TEST_F(HubSettingsTest, EachPlaceOfATokenOutranksTheOneBefore) {
  EXPECT_EQ(FindHubToken().secret, "");
  Put(".cache/huggingface/token", " usual\r\n");
  EXPECT_EQ(FindHubToken().secret, "usual");
  for (const auto& [name, value, path] :
       {std::tuple{"XDG_CACHE_HOME", "~/xdg", "xdg/huggingface/token"},
        {"HF_HOME", "~/hf", "hf/token"},
        {"HF_TOKEN_PATH", "~/secret", "secret"}}) {
    setenv(name, value, 1);
    EXPECT_EQ(FindHubToken().secret, "") << name;
    Put(path, name);
    EXPECT_EQ(FindHubToken().secret, name);
  }
  setenv("HF_TOKEN", "", 1);
  EXPECT_TRUE(FindHubToken().from_login);
  setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "true", 1);
  EXPECT_EQ(FindHubToken().secret, "");
  setenv("HF_TOKEN", "given\n", 1);
  EXPECT_EQ(FindHubToken().secret, "given");
  EXPECT_FALSE(FindHubToken().from_login);
}

TEST_F(HubSettingsTest, ACachedFileIsABlobOrASnapshotOfTheRightSize) {
  v1::HubFile file;
  file.set_repository("o/r");
  file.set_revision("c0ffee");
  file.set_path("q/m.gguf");
  v1::Artifact artifact;
  artifact.set_sha256("abc");
  artifact.set_size_bytes(5);
  Put(".cache/huggingface/hub/models--o--r/blobs/abc", "cut");
  EXPECT_EQ(FindInHubCache(file, artifact), std::nullopt);

  setenv("LLAMA_CACHE", "~/llama", 1);
  const fs::path of_llama = Put("llama/models--o--r/blobs/abc", "whole");
  EXPECT_EQ(FindInHubCache(file, artifact), of_llama);
  setenv("HF_HUB_CACHE", "~/big", 1);
  const fs::path snapshot = Put("big/models--o--r/snapshots/c0ffee/q/m.gguf", "whole");
  EXPECT_EQ(FindInHubCache(file, artifact), snapshot);
}

}  // namespace
}  // namespace paddock
