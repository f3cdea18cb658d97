#include <absl/strings/numbers.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "proto/client/channel.h"
#include "tests/bench/fleet/benchmarks.h"

int main(int argc, char** argv) try {
  namespace bench = paddock::bench;
  const std::string_view name = argc > 1 ? argv[1] : "";
  int size = 0;
  const bool sized = argc == 3 && absl::SimpleAtoi(argv[2], &size) && size > 0;
  paddock::ConfigureGrpc();
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  if (name == "scale" && sized) {
    bench::Scale(size);
  } else if (name == "runs" && sized) {
    bench::StoredRuns(size);
  } else if (name == "running" && sized) {
    bench::RunningCampaign(size);
  } else if (name == "throughput" && argc == 2) {
    bench::Throughput();
  } else if (name == "filters" && argc == 2) {
    bench::Filters();
  } else {
    std::fputs(
        "Usage: fleet_bench scale AGENTS | throughput | runs RUNS | running RUNS | filters\n",
        stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputs("\n", stderr);
  return 1;
}
