#include <nlohmann/json.hpp>

#include "agent/probe/findings_view.h"
#include "proto/base/output_format.h"
#include "tests/agent/runner_fixture.h"

namespace paddock::agent {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kSoundAdapter = R"("adapter": {"vendor": "amd", "features": ["shader-f16"]})";

class ProbeTest : public RunnerTest {
 protected:
  Findings ExamineWith(std::function<void(StandInPage&)> script) {
    browser_->script = std::move(script);
    return Examine(device_, folder_.path(), stop_.get_token());
  }

  Findings ExamineSeeing(const std::string& environment) {
    return ExamineWith([&](StandInPage& page) {
      page.Open();
      page.socket->OnMessage(R"({"environment": {)" + environment + "}}");
      page.socket->OnMessage(R"({"finished": {}})");
    });
  }

  std::vector<std::string> AdviceOn(const std::string& adapter) {
    return ExamineSeeing(R"("jspiAvailable": true, "webgpuExposed": true, )" + adapter).advice;
  }
};

TEST_F(ProbeTest, WhatIsMissingComesWithItsFix) {
  device_.readers.inspect = [] { return Inspection{.adapter_fix = "install a driver"}; };
  EXPECT_THAT(AdviceOn(kSoundAdapter), IsEmpty());
  EXPECT_THAT(AdviceOn(R"("adapter": {"software": true})"),
              ElementsAre(HasSubstr("install a driver")));
  EXPECT_THAT(AdviceOn(R"("adapter": {})"), ElementsAre(HasSubstr("lacks shader-f16")));
  EXPECT_THAT(ExamineSeeing("").advice, ElementsAre(HasSubstr("no WebGPU"), HasSubstr("no JSPI")));

  device_.readers.object_to_adapter = [](const v1::GpuAdapter& adapter) {
    return adapter.vendor() + "?";
  };
  device_.facts.add_advice("unlock it");
  EXPECT_THAT(AdviceOn(kSoundAdapter), ElementsAre("unlock it", "chromium: amd?"));
}

TEST_F(ProbeTest, BrowserWithNoWebGpuGivesItsOwnFix) {
  browser_->fix = "update the system";
  EXPECT_THAT(ExamineSeeing("").advice.at(0), HasSubstr("no WebGPU; update the system"));
}

TEST_F(ProbeTest, SaysWhichOverridesABrowserNeeds) {
  browser_->overrides = {"blocklist", "f16"};
  const Findings findings = ExamineWith([&](StandInPage& page) {
    page.Open();
    page.socket->OnMessage(std::string(R"({"environment": {)") +
                           (page.launch.stock ? R"("adapter": {})" : kSoundAdapter) + "}}");
    page.socket->OnMessage(R"({"finished": {}})");
  });
  EXPECT_THAT(RenderFindings({findings}, Format::kJson), HasSubstr(R"("gpu_overrides":["f16"])"));
  EXPECT_THAT(RenderFindings({findings}, Format::kTable), HasSubstr(" f16\n"));
}

TEST_F(ProbeTest, BrowserThatFailsIsUnknownWithItsLogAndNoToken) {
  std::string token;
  const Findings findings = ExamineWith([&](StandInPage& page) {
    token = page.launch.url.substr(page.launch.url.find('#') + 1);
    page.launch.on_exit("exited with code 1");
  });
  const std::string text = RenderFindings({findings}, Format::kJson);
  const nlohmann::json row = nlohmann::json::parse(text).at(0);
  EXPECT_THAT(findings.advice, ElementsAre(HasSubstr("exited with code 1")));
  EXPECT_EQ(row.at("charging"), "unknown");
  EXPECT_FALSE(row.contains("temperature_c"));
  EXPECT_FALSE(row.at("browsers").at(0).contains("jspi"));
  EXPECT_THAT(text, HasSubstr("opened http://page/"));
  EXPECT_THAT(text, Not(HasSubstr(token)));
}

TEST_F(ProbeTest, DevicesNameStaysText) {
  device_.facts.set_name("=\x1b[2J|\"x\"");
  const Findings findings = ExamineSeeing("");
  EXPECT_THAT(RenderFindings({findings}, Format::kTable), Not(HasSubstr("\x1b")));
  EXPECT_THAT(RenderFindings({findings}, Format::kMarkdown), HasSubstr("2J\\|"));
  EXPECT_THAT(RenderFindings({findings}, Format::kCsv), HasSubstr("\"host\",\"'="));
}

TEST_F(RunnerTest, WebGpuJobEndsWithNoRunOnAnAdapterThatTheDeviceObjectsTo) {
  device_.readers.object_to_adapter = [](const v1::GpuAdapter& adapter) {
    return adapter.vendor() + "?";
  };
  const auto script = [](StandInPage& page) {
    v1::PageEvent event;
    event.mutable_environment()->mutable_adapter()->set_vendor("intel");
    page.Open();
    page.Send(event);
    page.MakeRun();
    page.Finish();
  };
  job_.mutable_page_job()->set_backend(v1::BACKEND_WEBGPU);
  const v1::Report refused = Run(script);
  EXPECT_EQ(refused.ending(), v1::ENDING_PAGE_FAILED);
  EXPECT_EQ(refused.page_failure().kind(), v1::PageFailure::KIND_NO_USABLE_GPU);
  EXPECT_EQ(refused.page_failure().message(), "intel?");
  EXPECT_THAT(refused.runs(), IsEmpty());

  job_.mutable_page_job()->set_backend(v1::BACKEND_CPU);
  EXPECT_EQ(Run(script).ending(), v1::ENDING_FINISHED);
}

}  // namespace
}  // namespace paddock::agent
