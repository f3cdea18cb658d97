#!/usr/bin/env bash
# Bisects a made-up history of 32 commits on the CPU. Commit 11 is 10% slower, 16 does not build, and
# 25 gives wrong output. Run it on an idle computer, after deploy/build.sh.
# Usage: tests/bench/bisect.sh [OPTIONS for paddock bisect]
set -euo pipefail

# shellcheck source=deploy/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
models=$("$PADDOCK_ROOT/tests/fixtures/trained-model.sh")
history=$("$PADDOCK_ROOT/tests/fixtures/llama-history.sh" 32 11 10 16 25)
time "$PADDOCK_ROOT/build/bin/paddock" --data "$scratch/lab" bisect --repo "$history" --good c0 \
  --bad c32 --set "model=$models/SmolLM2-135M-Instruct-Q4_0.gguf" --set backend=cpu "$@"
