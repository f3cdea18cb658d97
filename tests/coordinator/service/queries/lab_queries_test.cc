// LabService's filters and pages, over a lab that a test has played.
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/text_format.h>

#include "coordinator/service/lab.h"
#include "tests/coordinator/importing.h"
#include "tests/coordinator/played_lab.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

// A request or a filter, in protobuf's text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

template <typename Request, typename Response>
struct Method {};
constexpr Method<v1::StreamRunsRequest, v1::StreamRunsResponse> kRuns;
constexpr Method<v1::StreamResultsRequest, v1::StreamResultsResponse> kResults;
constexpr Method<v1::StreamFailuresRequest, v1::StreamFailuresResponse> kFailures;
constexpr Method<v1::StreamComparisonsRequest, v1::StreamComparisonsResponse> kComparisons;
constexpr Method<v1::StreamAuditLogRequest, v1::StreamAuditLogResponse> kAudit;

std::string Continuing(const std::string& request, int size, const std::string& token) {
  return fmt::format("{} page_size: {} page_token: '{}'", request, size, token);
}

Texts Having(Texts rows, const std::string& text) {
  std::erase_if(rows, [&](const std::string& row) { return !absl::StrContains(row, text); });
  return rows;
}

class QueriesTest : public PlayedLab {
 protected:
  Link ConnectIn(const std::string& device_class, const std::string& name) {
    description_.set_device_class(device_class);
    description_.set_name(name);
    return Connect(name);
  }

  // On the two devices of class "big", B is a fifth slower than A. On "small", C always fails.
  void PlayThreeDevices() {
    const std::vector links = {ConnectIn("big", "one"), ConnectIn("small", "two"),
                               ConnectIn("big", "three")};
    Submit(SampleCampaign(3, "name = 'played'\nrounds = 4"));
    for (const Link& link : links) {
      for (std::string attempt; !(attempt = AskForJob(link)).empty();) {
        const std::string arm = link->jobs.back().page_job().model_files(0).file().name();
        const bool small = link->agent() == "two";
        const double rate = (arm == "B.gguf" && !small ? 80 : 100) +
                            (static_cast<int>(link->jobs.size() % 5) * 0.1);
        Report(link->agent(), attempt,
               arm == "C.gguf" && small ? FailedReport(v1::ENDING_TIMED_OUT) : ReportAt(rate));
      }
    }
  }

  void Import(const std::string& campaign, const std::string& device, int rounds,
              const std::string& more = "") {
    std::string text;
    for (int round = 1; round <= rounds; ++round) {
      text += fmt::format(
          R"({{"campaign": "{0}", "device": "{1}", "device_class": "class-{1}", "arm": "a",
          "workload": "w", "status": "ok", "regime": "warm", "decode_tok_s": 9, "run": 2,
          "round": {2}, "started_at": "2026-03-0{3}T00:00:00Z" {4}}})",
          campaign, device, round, 9 - round, more);
    }
    ImportRecords(*database_, RecordsIn("f", text));
  }

  // Counts the devices whose records are derived.
  LabQueries Queries() {
    if (!served_) {
      served_.emplace(LabOptions{.folder = folder_.path(), .log = [](const std::string&) {}});
    }
    devices_derived_ = 0;
    return served_->Queries([this] { ++devices_derived_; });
  }

  // Leaves the page's token in `token_`.
  template <typename Request, typename Response>
  Texts Rows(Method<Request, Response> /*method*/, const std::string& request) {
    Texts rows;
    token_.clear();
    Queries().Stream(Parse<Request>(request), [&](Response response) {
      EXPECT_EQ(std::exchange(token_, response.next_page_token()), "");
      response.clear_next_page_token();
      EXPECT_TRUE(google::protobuf::TextFormat::PrintToString(response, &rows.emplace_back()));
    });
    return rows;
  }

  template <typename Request, typename Response>
  Texts RestOf(Method<Request, Response> method, const std::string& request, int size, Texts rows) {
    do {
      const Texts page = Rows(method, Continuing(request, size, token_));
      EXPECT_THAT(page.size(),
                  testing::AllOf(testing::Ge(token_.empty() ? 1 : size), testing::Le(size)));
      rows.insert(rows.end(), page.begin(), page.end());
    } while (!token_.empty());
    return rows;
  }

  template <typename Request, typename Response>
  void ExpectPagesMakeTheWhole(Method<Request, Response> method, const std::string& request) {
    const Texts whole = Rows(method, request);
    ASSERT_GT(whole.size(), 1) << request;
    for (const int size : {1, 7, static_cast<int>(whole.size())}) {
      EXPECT_EQ(RestOf(method, request, size, {}), whole) << request << size;
    }
  }

  template <typename Request, typename Response>
  ErrorCode Refusal(Method<Request, Response> method, const std::string& request) {
    return ErrorOf([&] { Rows(method, request); }).code();
  }

  Texts Campaigns(const std::string& request) {
    const auto response = Queries().Answer(Parse<v1::ListCampaignsRequest>(request));
    token_ = response.next_page_token();
    Texts names;
    for (const v1::CampaignSummary& campaign : response.campaigns()) {
      names.push_back(campaign.name());
    }
    return names;
  }

  Texts Devices(const std::string& request) {
    const auto response = Queries().Answer(Parse<v1::ListDevicesRequest>(request));
    token_ = response.next_page_token();
    Texts names;
    for (const v1::Device& device : response.devices()) names.push_back(device.name());
    return names;
  }

  // It knows the devices and the open campaigns that were there when it was made.
  std::optional<Lab> served_;
  std::string token_;
  int devices_derived_ = 0;
};

TEST_F(QueriesTest, AFilterPicksRowsChangesNoneAndDerivesNoOtherDevice) {
  PlayThreeDevices();
  const std::string small = "filter { device_classes: 'small' }";
  const Texts before_caching = Rows(kResults, small);
  EXPECT_EQ(devices_derived_, 1);
  EXPECT_EQ(before_caching, Having(Rows(kResults, ""), "device_class: \"small\""));
  const Texts runs = Rows(kRuns, "");
  EXPECT_EQ(Rows(kRuns, small), Having(runs, "device_class: \"small\""));
  EXPECT_EQ(devices_derived_, 1);
  EXPECT_EQ(Rows(kRuns, "filter { devices: 'three' arms: 'B' regimes: 'cold' }"),
            Having(Having(Having(runs, "device: \"three\""), "arm: \"B\""), "regime: \"cold\""));
  EXPECT_EQ(devices_derived_, 1);
  EXPECT_EQ(Rows(kRuns, "filter { statuses: ['failed', 'not_run'] }").size(), 4);
  EXPECT_EQ(Rows(kResults, "filter { error_causes: 'timeout' models: 'C.gguf' }").size(), 1);
  EXPECT_EQ(Rows(kFailures, small).size(), 1);
  served_.reset();
  EXPECT_THAT(Rows(kFailures, "filter { device_classes: 'big' }"), IsEmpty());
  EXPECT_EQ(devices_derived_, 2);
  for (const char* list : {"workloads", "quants", "browsers", "backends", "engines"}) {
    EXPECT_THAT(Rows(kRuns, fmt::format("filter {{ {}: 'other' }}", list)), IsEmpty()) << list;
  }
  EXPECT_EQ(Rows(kRuns, "filter { browsers: 'chromium' backends: 'cpu' engines: 'llama.cpp' }"),
            runs);

  Import("other", "x", 2);
  Import("other", "y", 3);
  EXPECT_EQ(Rows(kRuns, "filter { device_classes: 'class-y' }").size(), 3);
  EXPECT_EQ(devices_derived_, 1);
}

TEST_F(QueriesTest, AFilterThatCouldNeverMatchIsRefused) {
  PlayThreeDevices();
  EXPECT_EQ(Refusal(kResults, "filter { devices: 'one' }"), ErrorCode::kInvalidArgument);
  EXPECT_EQ(Refusal(kFailures, "filter { quants: 'Q4_0' }"), ErrorCode::kInvalidArgument);
  EXPECT_THAT(ErrorOf([&] { Rows(kRuns, "filter { regimes: 'wram' }"); }).what(),
              testing::HasSubstr("warm"));
}

TEST_F(QueriesTest, AReportOfAnotherClassThanItsQueuesIsFoundAlsoAfterAnUpgrade) {
  const Link link = ConnectIn("old", "one");
  Submit(campaign_);
  v1::Report report = SampleReport();
  report.set_device_class("new");
  Report("one", AskForJob(link), report);
  RunAll(link);
  const auto expect_both_classes = [&] {
    EXPECT_EQ(Rows(kRuns, "filter { device_classes: 'new' }").size(), 4);
    EXPECT_EQ(Rows(kRuns, "filter { device_classes: 'old' }").size(), 4);
  };
  expect_both_classes();

  const Texts runs = Rows(kRuns, "");
  served_.reset();
  // As the migration leaves it.
  database_->Execute("UPDATE lanes SET sole_class = NULL");
  expect_both_classes();
  EXPECT_EQ(Rows(kRuns, ""), runs);
}

TEST_F(QueriesTest, SomeClassesAloneNeitherClaimNorHideARegression) {
  PlayThreeDevices();
  const Texts whole = Rows(kComparisons, "baseline: 'A'");
  ASSERT_EQ(Having(whole, "regression: \"slower\"").size(), 1);
  EXPECT_EQ(Rows(kComparisons, "baseline: 'A' filter { arms: 'B' }"), Having(whole, "arm: \"B\""));
  EXPECT_EQ(Rows(kComparisons, "baseline: 'A' filter { device_classes: ['big', 'small'] }"), whole);

  Texts big = Rows(kComparisons, "baseline: 'A' filter { device_classes: 'big' }");
  served_.reset();
  EXPECT_EQ(Rows(kComparisons, "baseline: 'A' filter { device_classes: 'big' }"), big);
  EXPECT_EQ(devices_derived_, 2);
  EXPECT_EQ(Having(big, "regression: \"maybe_slower\"").size(), 1);
  const std::string undecided = R"(outcome: "undecided"
  undecided_reason: "the filter leaves out classes that the correction must count")";
  for (std::string& row : big) {
    absl::StrReplaceAll({{"maybe_", ""}, {undecided, R"(outcome: "regression")"}}, &row);
  }
  EXPECT_EQ(big, Having(whole, "device_class: \"big\""));
}

TEST_F(QueriesTest, ABaselineThatOnlyAnotherClassHasIsNotAnError) {
  Import("c", "x", 3);
  Import("c", "y", 3, R"(, "arm": "b")");
  EXPECT_EQ(Rows(kComparisons, "baseline: 'b' filter { device_classes: 'class-x' }"),
            Having(Rows(kComparisons, "baseline: 'b'"), "class-x"));
  EXPECT_EQ(Refusal(kComparisons, "baseline: 'c' filter { device_classes: 'class-x' }"),
            ErrorCode::kNotFound);
}

TEST_F(QueriesTest, PagesOfAnySizeMakeTheWhole) {
  PlayThreeDevices();
  ExpectPagesMakeTheWhole(kRuns, "filter { arms: 'C' }");
  ExpectPagesMakeTheWhole(kResults, "");
  ExpectPagesMakeTheWhole(kComparisons, "baseline: 'A'");
  for (const char* action : {"a", "b", "c"}) lab_->audit.Add(kAda, action, "");
  ExpectPagesMakeTheWhole(kAudit, "");
  for (const char* device : {"x", "y"}) Import("c", device, 2, R"(, "status": "failed")");
  ExpectPagesMakeTheWhole(kFailures, "");
  ExpectPagesMakeTheWhole(kRuns, "");
}

TEST_F(QueriesTest, RunsBetweenTwoPagesMoveNoRowThatWasThere) {
  const Link first = ConnectIn("big", "one");
  const Link second = ConnectIn("big", "two");
  Submit(SampleCampaign(2, "rounds = 3"));
  Report("one", AskForJob(first));
  Report("two", AskForJob(second));
  // The page ends among the first device's pending jobs, and one of those before it then runs.
  const Texts before = Rows(kRuns, "");
  const Texts page = Rows(kRuns, "page_size: 6");
  Report("one", AskForJob(first));
  Import("newer", "x", 1);
  EXPECT_EQ(RestOf(kRuns, "", 5, page), before);
}

TEST_F(QueriesTest, ImportsBetweenTwoPagesMoveNoRowThatWasThere) {
  Import("c", "m", 4);
  const Texts before = Rows(kRuns, "campaign: 'c'");
  const Texts page = Rows(kRuns, "campaign: 'c' page_size: 2");
  Import("c", "a", 3);
  Import("c", "m", 1, R"(, "flags": ["hot_start"])");
  Import("c", "z", 1, R"(, "campaign_key": "a newer one of that name")");
  EXPECT_EQ(RestOf(kRuns, "campaign: 'c'", 1, page), before);
}

TEST_F(QueriesTest, ATokenIsGoodOnlyForItsOwnRequestAndLab) {
  Import("c", "x", 3);
  Rows(kRuns, "page_size: 1");
  const std::string token = token_;
  for (const std::string& bad : {std::string("~~"), token + "A", token.substr(1)}) {
    EXPECT_EQ(Refusal(kRuns, Continuing("", 1, bad)), ErrorCode::kInvalidArgument);
  }
  EXPECT_EQ(Refusal(kRuns, Continuing("filter { arms: 'a' }", 1, token)),
            ErrorCode::kInvalidArgument);
  EXPECT_EQ(Refusal(kResults, Continuing("", 1, token)), ErrorCode::kInvalidArgument);
  served_.reset();
  EXPECT_EQ(Rows(kRuns, Continuing("", 0, token)).size(), 2);
  served_.reset();
  std::filesystem::remove(folder_.path() / "authority.pem");
  EXPECT_EQ(Refusal(kRuns, Continuing("", 0, token)), ErrorCode::kInvalidArgument);
}

TEST_F(QueriesTest, CampaignsAreFilteredAndPagedInEitherOrder) {
  PlayThreeDevices();
  for (const char* name : {"b", "c"}) Import(name, "x", 1);
  EXPECT_THAT(Campaigns("states: 'imported'"), ElementsAre("b", "c"));
  EXPECT_THAT(Campaigns("names: ['played', 'b'] page_size: 2"), ElementsAre("played", "b"));
  EXPECT_EQ(token_, "");
  EXPECT_THAT(Campaigns("newest_first: true page_size: 2"), ElementsAre("c", "b"));
  Import("d", "x", 1);
  EXPECT_THAT(Campaigns(Continuing("newest_first: true", 2, token_)), ElementsAre("played"));
  EXPECT_EQ(ErrorOf([&] { Campaigns("states: 'done'"); }).code(), ErrorCode::kInvalidArgument);
}

TEST_F(QueriesTest, DevicesAreFilteredAndPaged) {
  PlayThreeDevices();
  lab_->device_control.Label(kAda,
                             Parse<v1::LabelDevicesRequest>("devices: ['one', 'two'] add: 'rack'"));
  lab_->device_control.Label(kAda, Parse<v1::LabelDevicesRequest>("devices: 'two' add: 'fan'"));
  lab_->device_control.Drain(kAda, Parse<v1::DrainDevicesRequest>("devices: 'three'"));
  EXPECT_THAT(Devices("device_classes: 'big'"), ElementsAre("one", "three"));
  EXPECT_THAT(Devices("labels: ['rack', 'fan']"), ElementsAre("two"));
  EXPECT_THAT(Devices("states: 'drained'"), ElementsAre("three"));
  EXPECT_THAT(Devices("page_size: 2"), ElementsAre("one", "three"));
  served_.reset();
  ConnectIn("big", "a-new-one");
  EXPECT_THAT(Devices(Continuing("", 2, token_)), ElementsAre("two"));
  EXPECT_EQ(token_, "");
}

TEST_F(QueriesTest, ACampaignSaysWhatItIsAndWhoTakesPart) {
  PlayThreeDevices();
  const auto get = [&](const std::string& request, Texts& devices) {
    const auto response = Queries().Answer(Parse<v1::GetCampaignRequest>(request));
    for (const v1::CampaignDevice& device : response.devices()) {
      devices.push_back(device.device() + " in " + device.device_class());
    }
    return response;
  };
  Submit(campaign_);
  Import("c", R"(x\ny)", 2);
  Texts devices;
  const v1::GetCampaignResponse played = get("campaign: 'played'", devices);
  EXPECT_EQ(played.summary().state(), "finished");
  EXPECT_EQ(played.campaign().arms_size(), 3);
  EXPECT_TRUE(played.progress().finished());
  EXPECT_EQ(get("", devices).summary().state(), "imported");
  EXPECT_THAT(devices,
              ElementsAre("one in big", "three in big", "two in small", "x\ny in class-x\ny"));
  EXPECT_EQ(get("campaign: '2'", devices).progress().jobs_left(), 6);
  EXPECT_EQ(Read().Results("c").at(0).started_at().seconds(), 1772841600);  // 7 March 2026.
}

TEST_F(QueriesTest, ADevicesLastAttemptsAreNewestFirstOverAllCampaigns) {
  const Link link = ConnectIn("big", "one");
  const Link other = ConnectIn("big", "two");
  Texts attempts;
  const auto run = [&](int jobs, const v1::Report& report = SampleReport()) {
    for (int job = 0; job < jobs; ++job) {
      Report("one", *attempts.insert(attempts.begin(), AskForJob(link)), report);
    }
  };
  Submit(SampleCampaign(2, "name = 'long'\nrounds = 40"));
  run(56);
  Submit(SampleCampaign(2, "name = 'urgent'\nrounds = 1\npriority = 9"));
  run(2);
  run(1, FailedReport(v1::ENDING_TIMED_OUT));
  RunAll(other);
  AskForJob(link);

  const std::vector<v1::DeviceAttempt> last = Read().LastAttempts(1);
  ASSERT_EQ(last.size(), 50);
  for (std::size_t index = 0; index < last.size(); ++index) {
    EXPECT_EQ(last[index].attempt_id(), attempts[index]);
    EXPECT_EQ(last[index].campaign(), index == 1 || index == 2 ? "urgent" : "long");
    EXPECT_EQ(last[index].error_cause(), index == 0 ? "timeout" : "");
  }
  EXPECT_EQ(last[0].round(), 29);
  EXPECT_EQ(Queries().Answer(Parse<v1::GetDeviceRequest>("device: 'two'")).attempts_size(), 50);
}

}  // namespace
}  // namespace paddock
