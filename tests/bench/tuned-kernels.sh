#!/usr/bin/env bash
# Checks the CPU kernels of llama.cpp-tuned under Node, with plain and with relaxed SIMD. Run it
# after editing a patch, and on each kind of CPU, since relaxed SIMD is other instructions on each.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup/conda.sh"
# shellcheck source=wasm/pins.sh
source "$PADDOCK_ROOT/wasm/pins.sh"
# shellcheck source=wasm/checkout.sh
source "$PADDOCK_ROOT/wasm/checkout.sh"
# shellcheck source=wasm/series.sh
source "$PADDOCK_ROOT/wasm/series.sh"
# shellcheck source=wasm/toolchain/emscripten.sh
source "$PADDOCK_ROOT/wasm/toolchain/emscripten.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# ggml probes the linker, which leaves files in the current folder.
cd "$scratch"

pinned=$("$PADDOCK_ROOT/wasm/llama-cpp-source.sh")
use_emscripten
use_node
choose_patches ''
apply_patches "$pinned" "$(hash_files "$pinned" "${LLAMA_CPP_INPUTS[@]}")" "$scratch/llama.cpp"

for variant in simd relaxed; do
  say "Compiling and checking the $variant kernels"
  {
    emcmake cmake --fresh -G Ninja -S "$PADDOCK_ROOT/wasm" -B build -DCMAKE_BUILD_TYPE=Release \
      -DPADDOCK_VARIANT=$variant -DLLAMA_CPP_DIR="$scratch/llama.cpp" &&
      cmake --build build --target kernel-check
  } >log 2>&1 || die "$(<log)"
  node build/kernel-check.js
done
if [[ $(uname -m) == x86_64 ]]; then
  say "Checking the relaxed kernels as on a CPU without VNNI"
  node --no-enable-avx-vnni --no-enable-avx-vnni-int8 build/kernel-check.js
fi
