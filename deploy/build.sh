#!/usr/bin/env bash
# Installs what is missing, and builds Paddock into build/.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup/conda.sh"

usage() {
  cat <<'USAGE'
Usage: deploy/build.sh [--demo | --all-engines | --tests]
  --demo         of the engine's builds, only the one that the demo needs, and no llama.cpp-tuned
  --all-engines  what other computers may need too, and no browser for this one
  --tests        also build the Asyncify engine and the unit tests
CMAKE_BUILD_PARALLEL_LEVEL sets how many compilers run at once. PADDOCK_ENGINES names a folder of
engine bundles that were built elsewhere, and then Emscripten is not needed. Those of llama.cpp-tuned
are taken from beside it, from the folder of the same name with "-tuned".
USAGE
}

cmake_options=()
targets=(paddock paddock-agent)
tuned_variants=(jspi simd relaxed)
case $* in
  '') package_sets=(build browser) variants=(jspi simd) ;;
  --demo) package_sets=(build browser) variants=(jspi) tuned_variants=() ;;
  --all-engines) package_sets=(build) variants=() tuned_variants+=(asyncify) ;;
  --tests)
    package_sets=(build test) variants=(jspi simd asyncify)
    cmake_options=(-DPADDOCK_TESTS=ON)
    targets=(all)
    ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac

# Each compiler has false alarms of its own, and only these are known to have none here. Every kind
# of build has the same flags, so that none compiles again what another has.
if [[ $(uname -sm) == 'Linux x86_64' && -z ${CXX:-}${CXXFLAGS:-} ]] &&
  grep -Eqsx 'VERSION_CODENAME=(bookworm|trixie)' /etc/os-release; then
  cmake_options+=(-DPADDOCK_WERROR=ON)
fi

if on_mac; then
  # Safari before 27 has no JSPI.
  variants=(jspi simd asyncify)
  (($#)) || tuned_variants+=(asyncify)
  # Homebrew keeps its SQLite aside. Apple's is built with other options than the one we test.
  cmake_options+=("-DCMAKE_PREFIX_PATH=${PADDOCK_HOMEBREW:-};${PADDOCK_HOMEBREW:-}/opt/sqlite")
fi

fetch_emscripten() (
  # shellcheck source=wasm/pins.sh
  source wasm/pins.sh
  # shellcheck source=wasm/toolchain/emscripten.sh
  source wasm/toolchain/emscripten.sh
  use_emscripten
)

WITHOUT_EMSCRIPTEN="There are two ways to do without the engine's toolchain:
- A computer that is only measured needs only the agent: deploy/package.sh --agent
- The engine is the same on every computer. Unpack a release's paddock-engines archive, or copy
  build/share/paddock/engines/llama.cpp from another build, and set PADDOCK_ENGINES to that folder."

# find_ready_bundles FOLDER: sets `variants` to the bundles in it.
find_ready_bundles() {
  local manifest bundle
  variants=()
  for manifest in "$1"/*/manifest.json; do
    bundle=${manifest%/*}
    [[ -f $manifest ]] ||
      die "PADDOCK_ENGINES must name the folder that holds jspi/manifest.json, not $1"
    [[ -s $bundle/engine.js && -s $bundle/engine.wasm ]] || die "$bundle lacks engine.js or engine.wasm"
    variants+=("${bundle##*/}")
  done
}

elapsed() { printf '%d:%02d' $((SECONDS / 60)) $((SECONDS % 60)); }

if [[ -n ${PADDOCK_ENGINES:-} ]]; then
  PADDOCK_ENGINES=$(realpath --canonicalize-missing "$PADDOCK_ENGINES")
  if [[ -d $PADDOCK_ENGINES-tuned ]]; then find_ready_bundles "$PADDOCK_ENGINES-tuned"; fi
  find_ready_bundles "$PADDOCK_ENGINES"
fi

steps_begun=0
way_round=
step() { say "Step $((++steps_begun)) of 2, at $(elapsed): $*"; }
trap '(($? == 0)) || say "The build stopped in step $steps_begun; see the error above.$way_round"' EXIT

cd "$PADDOCK_ROOT"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(affordable_jobs)}
use_huge_pages

step "system packages and tools"
deploy/setup/packages.sh "${package_sets[@]}"
# Only now, since what runs under sudo can't be paused.
take_turns
# Before anything is compiled, so that a computer that can't have it learns so at once.
if [[ -z ${PADDOCK_ENGINES:-} ]]; then
  way_round=$'\n'$WITHOUT_EMSCRIPTEN
  fetch_emscripten
  way_round=
fi

build_engine() {
  if [[ -z ${PADDOCK_ENGINES:-} ]]; then
    wasm/build.sh "${variants[@]}"
    # Afterwards, since it then compiles only what its patches touch.
    if ((${#tuned_variants[@]})); then wasm/build.sh --tuned "${tuned_variants[@]}"; fi
  else
    install_folder "$PADDOCK_ENGINES" build/share/paddock/engines/llama.cpp
    if [[ -d $PADDOCK_ENGINES-tuned ]]; then
      install_folder "$PADDOCK_ENGINES-tuned" build/share/paddock/engines/llama.cpp-tuned
    fi
  fi
}

build_programs() {
  harness/build.sh
  coordinator/dashboard/page/build.sh
  cmake -S . -B build -G Ninja --log-level=WARNING "${cmake_options[@]}"
  # The engine's last steps can't use every core, so it should not be the last to end.
  nice cmake --build build --target "${targets[@]}"
}

step "the pages, paddock and paddock-agent, beside the WebAssembly engine (${variants[*]:-every variant})"
# Each has steps that leave a core idle. In a pipeline, unlike with `&`, Ctrl-C reaches both.
build_engine | build_programs

say "Built in $(elapsed)"
