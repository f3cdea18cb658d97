#include "coordinator/engines/engine_folder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "proto/base/error.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

class EngineFolderTest : public testing::Test {
 protected:
  void Write(const std::string& name, const std::string& content = "") const {
    std::filesystem::create_directories((folder_.path() / name).parent_path());
    std::ofstream(folder_.path() / name) << content;
  }

  void WriteManifest(const std::string& fields = "", const std::string& start = "") const {
    Write("manifest.json", start + R"({"engineVersion": "1", "integration": {"sdk": "x"}, )" +
                               fields + R"("backends": ["BACKEND_CPU"]})");
  }

  [[nodiscard]] EngineFolder Read() const { return ReadEngineFolder(folder_.path()); }

  void ExpectRefusal(const std::string& words) const {
    EXPECT_THAT([&] { return Read(); }, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(EngineFolderTest, TakesATreeWithoutWhatIsHidden) {
  WriteManifest(R"("formats": ["ONNX "], )", "\xEF\xBB\xBF");
  for (const char* name : {"adapter.js", "lib/Big.wasm", ".env", ".git/HEAD", "node_modules/a b"}) {
    Write(name);
  }
  const EngineFolder found = Read();
  std::vector<std::string> names;
  names.reserve(found.files.size());
  for (const auto& [path, file] : found.files) names.push_back(file.name());
  EXPECT_THAT(names, testing::UnorderedElementsAre("adapter.js", "lib/Big.wasm", "manifest.json"));
  EXPECT_EQ(found.engine.builds(0).manifest().adapter(), "./adapter.js");
  EXPECT_EQ(found.engine.builds(0).manifest().variant(), "default");
  EXPECT_EQ(found.engine.builds(0).manifest().formats(0), "onnx");
}

TEST_F(EngineFolderTest, SaysWhatIsWrong) {
  ExpectRefusal("has no manifest.json");
  WriteManifest();
  ExpectRefusal("`adapter` names adapter.js, which is not in the folder");
  Write("adapter.ts");
  WriteManifest(R"("adapter": "adapter.ts", )");
  ExpectRefusal("must be a .js or .mjs file");
  Write("adapter.js");
  WriteManifest(R"("formats": ["onxx"], )");
  ExpectRefusal("did you mean `onnx`?");
  WriteManifest(R"("maxThread": 4, )");
  ExpectRefusal("maxThread");
  Write("manifest.json", R"({"backends": ["cpu"]})");
  ExpectRefusal(R"(write "BACKEND_CPU")");
  Write("manifest.json", "{}");
  ExpectRefusal("or both; it has no `engineVersion`; it needs");
  WriteManifest();
  Write("my notes.txt");
  ExpectRefusal("my notes.txt is no file named with letters");
}

}  // namespace
}  // namespace paddock
