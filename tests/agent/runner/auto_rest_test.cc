// cooldown = "auto", on made-up devices that heat. docs/benchmarks.md has the figures that these
// print.
#include "agent/runner/auto_rest.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <iostream>
#include <random>
#include <set>
#include <utility>

namespace paddock::agent {
namespace {

using std::chrono::seconds;

// Its warmth follows its load, and past a point its speed follows its warmth.
struct Body {
  const char* name;
  double time_constant_s;
  // Above the room, under a load that never ends.
  double most_warming;
  // Between these it loses 30% of its speed.
  double throttles_from;
  double throttled_at;
  // A run's length at full speed.
  double run_s;
  double noise = 0.005;
};

class HeatingDevice {
 public:
  HeatingDevice(const Body& body, bool has_sensor, int seed = 1)
      : body_(body), has_sensor_(has_sensor), random_(seed) {}

  // Rests for `fixed` if that is given. Gives the median of the warm runs.
  double RunJob(const std::string& kind, std::optional<seconds> fixed = {}) {
    const Clock::time_point idle_since = now_;
    const RestingDevice device = {
        .now = [&] { return now_; },
        .sleep = [&](Clock::duration length) { Pass(std::max(Seconds(length), 0.0), 0); },
        .read_celsius =
            [&] { return has_sensor_ ? std::optional(std::floor(room + warming)) : std::nullopt; },
        .cool_celsius = 50,
        .waited = std::exchange(waited_, {})};
    if (fixed) {
      device.sleep(*fixed);
    } else {
      reasons.insert(rest_.Rest(device, seconds(100)));
    }
    rests.push_back(Seconds(now_ - idle_since));
    Pass(2, 0.3);
    const Clock::time_point start = now_;
    std::vector<double> rates;
    for (int run = 0; run < 4; ++run) {
      const double rate =
          Run() * level * std::exp(body_.noise * boost::random::normal_distribution<>()(random_));
      if (run > 0) rates.push_back(rate);
    }
    rest_.Note(
        {.campaign = "c", .kind = kind, .work = now_ - start, .rates = rates, .ended_at = now_});
    std::ranges::sort(rates);
    return rates[1];
  }

  // The two arms' medians over 8 rounds.
  std::pair<double, double> RunCampaign(std::optional<seconds> fixed = {}) {
    std::vector<double> one;
    std::vector<double> other;
    for (int round = 0; round < 8; ++round) {
      one.push_back(RunJob("A", fixed));
      other.push_back(RunJob("B", fixed));
    }
    return {Middle(one), Middle(other)};
  }

  void WaitForBuild(seconds length) {
    Pass(Seconds(length), 1);
    waited_ = length;
  }

  static double Middle(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  }

  double room = 35;
  double warming = 0;
  // What else than heat does to its speed.
  double level = 1;
  std::vector<double> rests;
  std::set<v1::RestReason> reasons;

 private:
  void Pass(double length_s, double load) {
    warming +=
        ((load * body_.most_warming) - warming) * -std::expm1(-length_s / body_.time_constant_s);
    now_ += std::chrono::round<Clock::duration>(std::chrono::duration<double>(length_s));
  }

  // Gives its share of the full speed.
  double Run() {
    constexpr int kParts = 20;
    const Clock::time_point start = now_;
    for (int part = 0; part < kParts; ++part) {
      const double heat =
          (warming - body_.throttles_from) / (body_.throttled_at - body_.throttles_from);
      Pass(body_.run_s / kParts / (1 - (0.3 * std::clamp(heat, 0.0, 1.0))), 1);
    }
    return body_.run_s / Seconds(now_ - start);
  }

  Body body_;
  bool has_sensor_;
  std::mt19937_64 random_;
  Clock::time_point now_;
  Clock::duration waited_{};
  AutoRest rest_;
};

constexpr auto kBodies =
    std::to_array<Body>({{"a phone", 60, 50, 15, 35, 4},
                         {"a laptop with no fan", 90, 70, 12, 40, 2},
                         {"a small card", 15, 55, 25, 45, 2},
                         {"one that slows from the first degree", 40, 45, 0, 40, 2}});
constexpr Body kCoolGpu = {"a cool GPU", 80, 5, 45, 55, 1, 0.03};

TEST(AutoRest, FiguresAreThoseOfARestedDeviceWithOrWithoutASensor) {
  for (const Body& body : kBodies) {
    const double rested = HeatingDevice(body, false).RunCampaign(seconds(100)).first;
    HeatingDevice unrested(body, false);
    unrested.RunCampaign(seconds(0));
    EXPECT_LT(unrested.RunJob("A", seconds(0)), 0.72) << body.name;
    for (const bool has_sensor : {true, false}) {
      double worst = 0;
      double rest_s = 0;
      for (int seed = 0; seed < 20; ++seed) {
        HeatingDevice device(body, has_sensor, seed);
        const auto [one, other] = device.RunCampaign();
        worst = std::max({worst, std::abs((one / rested) - 1), std::abs((other / rested) - 1)});
        rest_s += HeatingDevice::Middle(device.rests) / 20;
      }
      std::cout << fmt::format("{}, {} a sensor: off by {:.1f}% at most, with rests of {:.0f} s\n",
                               body.name, has_sensor ? "with" : "without", 100 * worst, rest_s);
      EXPECT_LE(worst, 0.02) << body.name << has_sensor;
    }
  }
}

TEST(AutoRest, ADeviceThatStaysCoolHardlyRests) {
  HeatingDevice sensed(kCoolGpu, true);
  sensed.RunCampaign();
  EXPECT_LE(std::ranges::max(sensed.rests), 3);
  EXPECT_THAT(sensed.reasons,
              testing::ElementsAre(v1::REST_REASON_IDLE, v1::REST_REASON_TEMPERATURE));
  HeatingDevice blind(kCoolGpu, false);
  blind.RunCampaign();
  EXPECT_NEAR(HeatingDevice::Middle(blind.rests), 4, 0.1);
}

TEST(AutoRest, AFallInSpeedThatNoRestMendsIsNotTakenForHeatForLong) {
  HeatingDevice device({"a shared machine", 80, 5, 45, 55, 1}, false);
  device.RunCampaign();
  device.level = 0.8;
  device.RunCampaign();
  EXPECT_THAT(device.reasons, testing::Contains(v1::REST_REASON_SAG));
  EXPECT_LE(std::ranges::count_if(device.rests, [](double rest_s) { return rest_s > 5; }), 2);
}

// These are of a virtual machine whose neighbours woke up after its first job.
TEST(AutoRest, RunsThatRiseAndFallAreNotTakenForHeat) {
  SagWatch watch;
  for (const auto& [kind, rates] : std::vector<std::pair<std::string, std::vector<double>>>{
           {"A", {58.7, 58.0, 55.3, 58.2, 56.9}},
           {"B", {44.3, 43.1, 45.8, 41.9, 42.3}},
           {"A", {47.2, 53.2, 45.9, 39.9, 43.8}},
           {"B", {35.9, 46.0, 47.0, 40.8, 34.1}},
           {"A", {46.7, 42.7, 42.5, 56.7, 51.3}},
           {"B", {45.2, 40.7, 43.0, 47.1, 45.9}}}) {
    watch.Note({.kind = kind, .rates = rates});
    EXPECT_EQ(watch.rest_over_work(), 1) << kind << ' ' << rates.front();
  }
}

TEST(AutoRest, ADeviceThatStartsHotIsWaitedForAndARoomThatWarmsIsOnlyOnce) {
  HeatingDevice device(kBodies[2], true);
  device.warming = 50;
  EXPECT_GT(device.RunJob("A"), 0.98);
  device.RunCampaign();
  device.room += 10;
  device.RunCampaign();
  EXPECT_EQ(std::ranges::count_if(device.rests, [](double rest_s) { return rest_s >= 100; }), 1);
  EXPECT_LE(std::ranges::max(device.rests), 100);
}

TEST(AutoRest, AProfileBetweenRoundsLeavesTheRestsAsLongAsTheyWere) {
  const auto rest_after = [](const std::string& campaign) {
    const Clock::time_point now = Clock::now();
    AutoRest rest;
    for (const double rate : {100, 70, 50}) {
      rest.Note({.campaign = "c", .work = seconds(1), .rates = {rate}, .ended_at = now});
    }
    rest.Note({.campaign = campaign, .work = seconds(1), .ended_at = now});
    Clock::duration slept{};
    rest.Rest({.now = [&] { return now; },
               .sleep = [&](Clock::duration time) { slept = time; },
               .read_celsius = [] { return std::optional<double>(); }},
              seconds(100));
    return slept;
  };
  EXPECT_EQ(rest_after(""), rest_after("c"));
  EXPECT_GT(rest_after(""), rest_after("another"));
}

TEST(AutoRest, ABuildBetweenTwoJobsIsNoRest) {
  for (const bool has_sensor : {true, false}) {
    HeatingDevice device(kBodies[2], has_sensor);
    device.RunCampaign();
    device.WaitForBuild(seconds(120));
    EXPECT_GT(device.RunJob("A"), 0.98) << has_sensor;
    EXPECT_GT(device.RunCampaign().first, 0.98) << has_sensor;
  }
}

}  // namespace
}  // namespace paddock::agent
