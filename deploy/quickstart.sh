#!/usr/bin/env bash
# Builds Paddock, and runs the demo campaign in a browser on this machine.
set -euo pipefail

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  echo "Usage: deploy/quickstart.sh [OPTIONS for paddock, such as --data DIR]"
  exit
fi

# shellcheck source=deploy/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"

# Stdout is kept for the table.
"$PADDOCK_ROOT/deploy/build.sh" --demo >&2

paddock=("$PADDOCK_ROOT/build/bin/paddock" "$@")
say "Running the demo campaign"
"${paddock[@]}" run

command_line=$(printf '%q ' "${paddock[@]}")
say "To see the table again: ${command_line}results"
if [[ ! -d $PADDOCK_ROOT/build/share/paddock/engines/llama.cpp/simd ]]; then
  say "To add the engine's faster build for CPUs, which can also use threads: deploy/build.sh"
fi
say "To measure your own models, write a file as in docs/guide/first-figure.md: ${command_line}run FILE"
