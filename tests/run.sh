#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup/conda.sh"

usage() { echo "Usage: tests/run.sh [lint] [unit] [sanitize] [e2e]   (all by default; a Mac has unit)"; }

parts=(lint unit sanitize e2e)
if on_mac; then parts=(unit); fi
(($# == 0)) || parts=("$@")
for part in "${parts[@]}"; do
  case $part in
    unit) ;;
    lint | sanitize | e2e) ! on_mac || die "$part runs only on Linux; tests/smoke.sh tries a browser" ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done

summary=()
status=0

# timed NAME COMMAND...: a failure is recorded, and the other parts still run.
timed() {
  local name=$1 start=$SECONDS outcome=ok
  shift
  say "$name"
  "$@" || outcome=FAILED status=1
  record "$name" "$outcome" $((SECONDS - start))
}

record() { summary+=("$(printf '%-18s %-6s %3d:%02d' "$1" "$2" $(($3 / 60)) $(($3 % 60)))"); }

print_summary() {
  local exit_status=$? outcome=ok
  ((exit_status == 0)) || outcome=FAILED
  record total "$outcome" "$SECONDS"
  printf '%s\n' '' "${summary[@]}"
}

# Node reports success when a pattern matches no file.
node_tests() {
  shopt -s globstar
  local files=("$1"/**/*.test.ts)
  [[ -e ${files[0]} ]] || {
    echo "error: $1 has no tests" >&2
    return 1
  }
  node --test --test-reporter=spec "${files[@]}"
}

make_fixtures() {
  tests/fixtures/api-clients.sh >/dev/null || return
  export PADDOCK_TEST_MODELS PADDOCK_TEST_NATIVE_LLAMA PADDOCK_TEST_FAULTY_LLAMA PADDOCK_TEST_SHAPES
  export PADDOCK_TEST_KUBERNETES PADDOCK_TEST_LLAMA_HISTORY PADDOCK_TEST_ONNX PADDOCK_TEST_LITERTLM
  PADDOCK_TEST_FAULTY_LLAMA=$(tests/fixtures/faulty-llama.sh) &&
    PADDOCK_TEST_LLAMA_HISTORY=$(tests/fixtures/llama-history.sh 4 1 67 2 4) &&
    PADDOCK_TEST_KUBERNETES=$(tests/fixtures/kubernetes.sh) &&
    PADDOCK_TEST_NATIVE_LLAMA=$(tests/fixtures/native-llama.sh) &&
    PADDOCK_TEST_ONNX=$(tests/fixtures/onnx-models.sh) &&
    PADDOCK_TEST_LITERTLM=$(tests/fixtures/litertlm-models.sh) &&
    PADDOCK_TEST_SHAPES=$(tests/fixtures/shaped-models.sh) &&
    PADDOCK_TEST_MODELS=$(tests/fixtures/trained-model.sh)
}

# Making the fixtures leaves a core idle. In a pipeline, unlike with `&`, Ctrl-C reaches both.
prepare_e2e() {
  shopt -s lastpipe
  wasm/native/build.sh --no-vulkan >&2 | make_fixtures
}

cd "$PADDOCK_ROOT"
trap print_summary EXIT
# Lint needs the build too, for its flags and generated headers.
timed build deploy/build.sh --tests
((status == 0)) || exit 1
use_node

for part in "${parts[@]}"; do
  case $part in
    lint) timed lint env PADDOCK_BUILD_DIR=build tests/lint.sh ;;
    unit)
      timed 'C++ tests' ctest --test-dir build --output-on-failure --no-tests=error --parallel "$(nproc)"
      timed 'harness tests' node_tests tests/harness
      timed 'dashboard tests' node_tests tests/dashboard
      ;;
    sanitize)
      timed 'ASan and UBSan' tests/sanitize.sh address
      timed TSan tests/sanitize.sh thread
      ;;
    e2e)
      unset PADDOCK_TEST_MODELS
      timed fixtures prepare_e2e
      [[ -z ${PADDOCK_TEST_MODELS:-} ]] || timed 'end-to-end tests' tests/e2e/run.sh
      ;;
  esac
done
((status == 0))
