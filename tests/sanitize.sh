#!/usr/bin/env bash
# Builds the concurrent code with sanitizers, and runs the tests that put it under strain.
set -euo pipefail

# shellcheck source=deploy/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup/common.sh"

usage() {
  cat <<'USAGE'
Usage: tests/sanitize.sh address|thread
  address  ASan and UBSan, also on the gRPC services, the agent's link and the simulation
  thread   TSan, on all that doesn't touch gRPC, whose library is not built for it
USAGE
}

case $* in
  address) sanitizers=address,undefined programs=(thread_stress rpc_stress simulation_test) ;;
  thread) sanitizers=thread programs=(thread_stress) ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac

cd "$PADDOCK_ROOT"
deploy/setup/packages.sh build test
use_huge_pages
build=build/$1-sanitizer
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DPADDOCK_TESTS=ON -DPADDOCK_SANITIZE="$sanitizers"
cmake --build "$build" --target "${programs[@]}" \
  --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(affordable_jobs)}"

# Older sanitizers crash where the kernel randomises more than 28 bits of an address. A container
# may forbid turning that off.
fixed_addresses=(setarch --addr-no-randomize)
"${fixed_addresses[@]}" true 2>/dev/null || {
  say "Can't turn address randomisation off; if a test crashes at its start, set vm.mmap_rnd_bits=28"
  fixed_addresses=()
}

export ASAN_OPTIONS=detect_stack_use_after_return=1 UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=halt_on_error=1:second_deadlock_stack=1 PADDOCK_SEEDS=24
# They wait much of the time, so they run side by side.
declare -A job_by_program
for program in "${programs[@]}"; do
  timeout 600 "${fixed_addresses[@]}" "$build/tests/$program" --gtest_brief=1 \
    --gtest_filter='-DeterminismTest.*' &>"$build/$program.log" &
  job_by_program[$program]=$!
done
status=0
for program in "${programs[@]}"; do
  outcome=passed
  wait "${job_by_program[$program]}" || outcome="failed with status $?" status=1
  # The rest is the log of the coordinator and its agents.
  grep -Ev '^[0-9]{4}-[0-9-]+ ' "$build/$program.log" || true
  say "$program $outcome"
done
exit $status
