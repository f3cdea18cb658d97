#include <fmt/core.h>

#include "coordinator/results/statistics.h"
#include "tests/bench/fleet/benchmarks.h"
#include "tests/bench/fleet/read_stream.h"
#include "tests/bench/fleet/served_lab.h"
#include "tests/bench/fleet/simulated_agent.h"

namespace paddock::bench {
namespace {

constexpr int kArms = 200;
constexpr int kClasses = 20;
constexpr int kRounds = 6;
constexpr int kRepeats = 5;

// `call` gives the number of rows.
void Time(const ServedLab& lab, const std::string& what, const std::function<int()>& call) {
  const double cpu_before = lab.server().CpuSeconds();
  std::vector<double> times(kRepeats);
  int rows = 0;
  for (double& seconds : times) {
    const Clock::time_point start = Clock::now();
    rows = call();
    seconds = SecondsSince(start);
  }
  fmt::print("{}: {} rows in {:.0f} ms, with {:.0f} ms of the coordinator's CPU\n", what, rows,
             1e3 * Median(times), 1e3 * (lab.server().CpuSeconds() - cpu_before) / kRepeats);
}

template <typename Request, typename Response>
void TimeStream(const ServedLab& lab, LabStub& stub, const std::string& device_class,
                StreamMethod<Request, Response> method, Request request) {
  const auto call = [&] { return ReadStream(stub, method, request); };
  Time(lab, fmt::format("{}, all classes", Request::descriptor()->name()), call);
  request.mutable_filter()->add_device_classes(device_class);
  Time(lab, fmt::format("{}, one class", Request::descriptor()->name()), call);
}

}  // namespace

void Filters() {
  ServedLab lab;
  SimulatedFleet fleet(lab.Enrol(kClasses),
                       {.classes = kClasses, .report = BenchReport(/*full=*/true)});
  fleet.Work(*lab.Submit(kArms, fmt::format("rounds = {}", kRounds)), kClasses * kArms * kRounds);

  LabStub stub(OpenChannel(lab.operator_credentials()));
  v1::GetCampaignResponse campaign;
  Time(lab, "GetCampaign", [&] {
    grpc::ClientContext context;
    ThrowIfFailed(stub.GetCampaign(&context, {}, &campaign));
    return campaign.devices_size();
  });
  Time(lab, "GetDevice", [&] {
    grpc::ClientContext context;
    v1::GetDeviceRequest request;
    request.set_device(campaign.devices(0).device());
    v1::GetDeviceResponse device;
    ThrowIfFailed(stub.GetDevice(&context, request, &device));
    return device.attempts_size();
  });
  const std::string& one = campaign.devices(0).device_class();
  TimeStream(lab, stub, one, &LabStub::StreamFailures, {});
  TimeStream(lab, stub, one, &LabStub::StreamRuns, {});
  TimeStream(lab, stub, one, &LabStub::StreamResults, {});
  v1::StreamComparisonsRequest comparison;
  comparison.set_baseline("arm-0");
  TimeStream(lab, stub, one, &LabStub::StreamComparisons, comparison);
}

}  // namespace paddock::bench
