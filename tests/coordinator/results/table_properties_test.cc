// For any arms, devices, failures and order of arrival.
#include <algorithm>
#include <array>
#include <random>

#include "coordinator/results/table/failure_table.h"
#include "tests/coordinator/played_campaign.h"
#include "tests/coordinator/property.h"

namespace paddock {
namespace {

// Each thing that must keep rows apart has a digit of its own in the rate, so a median over a
// mixture can't pass for any row's own.
double RateOf(const std::string& device_class, const std::string& workload,
              const std::string& model, const std::string& build, bool warm) {
  return 1 + (device_class.back() - '0') + (10 * (workload.back() - '0')) +
         (100 * (model.front() - 'A')) + (1000 * (build.back() - '0')) + (warm ? 10'000 : 0);
}

struct Played {
  Records records;
  std::size_t failures = 0;
};

v1::Report AnyReport(const v1::Campaign& campaign, const LabDevice& device, const Job& job,
                     Played& played) {
  constexpr std::array kEndings = {v1::ENDING_TIMED_OUT, v1::ENDING_BROWSER_EXITED,
                                   v1::ENDING_LEASE_LOST, v1::ENDING_INTERRUPTED};
  const std::string build = fmt::format("build{}", Between(0, 1));
  const auto rate = [&](bool warm) {
    return RateOf(device.description.device_class(), fmt::format("w{}", job.workload),
                  campaign.arms(static_cast<int>(job.arm)).name(), build, warm);
  };
  v1::Report report = SampleReport({rate(false), rate(true), rate(true), rate(true)});
  report.mutable_engine()->set_bundle_sha256(build);
  if (Between(0, 9) == 0) report.mutable_state_before()->mutable_thermal()->set_value("critical");
  if (Between(0, 5) > 0) return report;
  ++played.failures;
  if (Between(0, 1) == 0) report.Clear();
  report.set_ending(kEndings.at(Between(0, 3)));
  return report;
}

Played PlayAnything() {
  const v1::Campaign campaign = SampleCampaign(
      Between(1, 4),
      fmt::format("rounds = {}\nworkload = [{{name = 'w0', prompt = 'x'}}{}]", Between(1, 4),
                  Between(0, 1) == 0 ? "" : ", {name = 'w1', prompt = 'y'}"));
  std::vector<LabDevice> devices;
  for (int id = Between(1, 3); id > 0; --id) {
    devices.push_back(SampleDevice(id, fmt::format("class{}", Between(0, 1))));
  }
  Played played;
  played.records = Play(
      campaign,
      [&](const LabDevice& device, const Job& job) {
        return AnyReport(campaign, device, job, played);
      },
      devices, [](int count) { return Between(0, count - 1); });
  return played;
}

TEST(AnyCampaign, LosesNoFailure) {
  ExpectAlways([] {
    const Played played = PlayAnything();
    std::size_t in_results = 0;
    for (const v1::ResultRow& row : ResultRows(Gathered(played.records))) {
      in_results += row.failures();
    }
    std::size_t in_failures = 0;
    for (const auto& shared : FailureRows(Gathered(played.records))) {
      in_failures += shared->row.failures();
    }
    RC_ASSERT(in_results == played.failures);
    RC_ASSERT(in_failures == played.failures);
  });
}

TEST(AnyCampaign, MixesNothingInARowInWhateverOrderItsRecordsCome) {
  ExpectAlways([] {
    Records records = PlayAnything().records;
    const std::vector<v1::ResultRow> in_order = ResultRows(Gathered(records));
    std::ranges::shuffle(records, std::mt19937(Between(0, 999)));
    const std::vector<v1::ResultRow> rows = ResultRows(Gathered(records));
    RC_ASSERT(rows.size() == in_order.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const v1::ResultRow& row = rows[index];
      RC_ASSERT(row.DebugString() == in_order[index].DebugString());
      if (row.n() == 0) continue;
      const double own = RateOf(row.device_class(), row.workload(), row.subject().model(),
                                row.subject().engine_sha256(), row.regime() == "warm");
      RC_ASSERT(std::abs(row.decode_tok_s() - own) < 1e-6);
      RC_ASSERT(row.spread() + row.device_spread() < 1e-9);
    }
  });
}

TEST(AnyCampaign, CountsOneTryAtEachRoundAndRunsItUnbroken) {
  ExpectAlways([] {
    std::map<std::tuple<std::string, std::string, std::uint32_t>, std::uint32_t> counted_attempt;
    std::set<std::tuple<std::string, std::string, std::uint32_t, std::uint32_t>> tries_begun;
    const v1::RunRecord* last = nullptr;
    const Records records = PlayAnything().records;
    for (const v1::RunRecord& record : records) {
      if (!record.has_position()) continue;
      const auto round = std::tuple(record.device(), record.workload(), record.round());
      if (record.counted()) {
        RC_ASSERT(counted_attempt.emplace(round, record.attempt()).first->second ==
                  record.attempt());
      }
      const bool goes_on = last != nullptr && last->attempt() == record.attempt() &&
                           std::tuple(last->device(), last->workload(), last->round()) == round;
      RC_ASSERT(tries_begun.insert(std::tuple_cat(round, std::tuple(record.attempt()))).second !=
                goes_on);
      if (goes_on && last->position() != record.position()) RC_ASSERT(last->arm() != record.arm());
      last = &record;
    }
  });
}

}  // namespace
}  // namespace paddock
