#include <chrono>
#include <utility>

#include "agent/devices/linux/measured_gpu.h"

namespace paddock::agent {
namespace {

// NVIDIA's counters move in steps of up to this, so a span may gain or lose one.
constexpr std::chrono::milliseconds kStep{100};
// A run that starts this soon after another shares its reading.
constexpr std::chrono::milliseconds kBackToBack{20};
// That of one run, in the worst case. It is as often up as down, so a row's median has less.
constexpr double kLargestError = 0.10;
// Intel's is 32 bits wide, and can wrap unseen within a quarter of an hour.
constexpr std::chrono::minutes kLongestSpan{10};

class GpuCounter final : public EnergyCounter {
 public:
  GpuCounter(std::shared_ptr<MeasuredGpu> gpu, std::function<Clock::time_point()> now)
      : gpu_(std::move(gpu)), now_(std::move(now)) {}

  [[nodiscard]] std::string source() const override { return gpu_->energy_source(); }

  [[nodiscard]] bool Covers(v1::Backend backend) const override {
    return backend != v1::BACKEND_CPU;
  }

  // A reading takes about 3 ms of CPU beside the run, so none is made that can be done without.
  void Start() override {
    const Clock::duration gap = now_() - end_.answered_at;
    const bool follows = gap < kBackToBack;
    start_ = follows ? end_ : Take();
    gap_ = follows ? gap : Clock::duration::zero();
  }

  std::optional<double> JoulesSinceStart() override {
    const Clock::time_point now = now_();
    const bool too_short = Seconds(kStep) > kLargestError * Seconds(now - start_.asked_at);
    end_ = too_short ? Sample{.asked_at = now, .answered_at = now} : Take();
    if (!start_.joules || !end_.joules) return std::nullopt;
    const double joules = *end_.joules - *start_.joules;
    const Clock::duration span = end_.asked_at - start_.asked_at;
    // Lateness at one end adds to the span, and at the other takes from it.
    const Clock::duration error = kStep + std::max(gap_ + start_.delay(), end_.delay());
    const bool sound = Seconds(error) <= kLargestError * Seconds(span) && span <= kLongestSpan &&
                       joules > 0 && joules < kAbsurdWatts * Seconds(span);
    return sound ? std::optional(joules) : std::nullopt;
  }

 private:
  struct Sample {
    Clock::time_point asked_at;
    std::optional<double> joules;
    Clock::time_point answered_at;

    [[nodiscard]] Clock::duration delay() const { return answered_at - asked_at; }
  };

  Sample Take() {
    return {.asked_at = now_(), .joules = gpu_->ReadJoules(), .answered_at = now_()};
  }

  std::shared_ptr<MeasuredGpu> gpu_;
  std::function<Clock::time_point()> now_;
  Sample start_;
  Sample end_;
  Clock::duration gap_{};
};

}  // namespace

std::shared_ptr<EnergyCounter> GpuEnergyCounter(std::shared_ptr<MeasuredGpu> gpu,
                                                std::function<Clock::time_point()> now) {
  return std::make_shared<GpuCounter>(std::move(gpu), std::move(now));
}

}  // namespace paddock::agent
