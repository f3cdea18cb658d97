// The kernel's powercap interface to RAPL, which Intel's and AMD's processors both have.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "agent/base/parse_text.h"
#include "agent/base/read_files.h"
#include "agent/devices/linux/measured_gpu.h"
#include "agent/devices/linux/readers.h"
#include "proto/base/waiting.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

constexpr double kJoulesPerUnit = 1e-6;
constexpr double kMostWattsOfAPackage = 600;

struct Package {
  fs::path zone;
  std::optional<std::int64_t> at_start;

  [[nodiscard]] std::optional<std::int64_t> Read() const {
    return ParseNumber(ReadText(zone / "energy_uj"));
  }

  [[nodiscard]] std::optional<double> JoulesSinceStart(double seconds) const {
    const auto now = Read();
    const auto range = ParseNumber(ReadText(zone / "max_energy_range_uj"));
    // A virtual machine's counter may stand still.
    if (!at_start || !now || !range || *now == *at_start) return std::nullopt;
    const std::int64_t used = *now - *at_start + (*now < *at_start ? *range : 0);
    // Two readings can't tell how often the counter wrapped, if there was time for once more.
    const double with_another_wrap = static_cast<double>(used + *range) * kJoulesPerUnit;
    if (used <= 0 || with_another_wrap <= kMostWattsOfAPackage * seconds) return std::nullopt;
    return static_cast<double>(used) * kJoulesPerUnit;
  }
};

class RaplCounter final : public EnergyCounter {
 public:
  RaplCounter(std::vector<Package> packages, bool holds_the_gpu)
      : packages_(std::move(packages)), holds_the_gpu_(holds_the_gpu) {}

  [[nodiscard]] std::string source() const override {
    return fmt::format("RAPL: {} CPU package{}, all processes", packages_.size(),
                       packages_.size() == 1 ? "" : "s");
  }

  [[nodiscard]] bool Covers(v1::Backend backend) const override {
    return backend == v1::BACKEND_CPU || holds_the_gpu_;
  }

  void Start() override {
    started_at_ = Clock::now();
    for (Package& package : packages_) package.at_start = package.Read();
  }

  std::optional<double> JoulesSinceStart() override {
    const double seconds = Seconds(Clock::now() - started_at_);
    double total = 0;
    for (const Package& package : packages_) {
      const std::optional<double> joules = package.JoulesSinceStart(seconds);
      if (!joules) return std::nullopt;
      total += *joules;
    }
    return total;
  }

 private:
  std::vector<Package> packages_;
  bool holds_the_gpu_;
  Clock::time_point started_at_;
};

// Null where this user can't read it.
std::shared_ptr<EnergyCounter> FindRapl(const fs::path& root, const GpuChoice& gpu) {
  std::vector<Package> packages;
  // The other zones are parts of a package, the whole platform, or a package again through MMIO.
  for (const fs::path& zone : ListFolder(root / "sys/class/powercap", "intel-rapl:")) {
    if (ReadText(zone / "name").starts_with("package-")) packages.push_back({.zone = zone});
  }
  const auto is_readable = [](const Package& package) { return package.Read().has_value(); };
  if (packages.empty() || !std::ranges::all_of(packages, is_readable)) return nullptr;
  // Only of Intel's is the package's counter known to take in the integrated GPU.
  const bool holds_the_gpu =
      !gpu.measured || (gpu.measured->integrated && gpu.measured->vendor == pci_vendor::kIntel);
  return std::make_shared<RaplCounter>(std::move(packages), holds_the_gpu);
}

}  // namespace

std::vector<std::shared_ptr<EnergyCounter>> FindEnergyCounters(const fs::path& root) {
  const std::shared_ptr<MeasuredGpu> gpu = MeasuredGpu::Of(root);
  std::vector<std::shared_ptr<EnergyCounter>> counters;
  if (auto rapl = FindRapl(root, gpu->choice())) counters.push_back(std::move(rapl));
  if (!gpu->energy_source().empty()) counters.push_back(GpuEnergyCounter(gpu));
  return counters;
}

}  // namespace paddock::agent
