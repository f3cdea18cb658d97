#!/usr/bin/env bash
# Usage: configure-wasm.sh DIR
# Configures the engine in DIR, for its compile_commands.json. That of wasm/build.sh won't do: it
# names copies of the sources, and a cached bundle needs none.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup/conda.sh"
# shellcheck source=wasm/pins.sh
source "$PADDOCK_ROOT/wasm/pins.sh"
# shellcheck source=wasm/toolchain/emscripten.sh
source "$PADDOCK_ROOT/wasm/toolchain/emscripten.sh"
# shellcheck source=wasm/toolchain/emdawnwebgpu.sh
source "$PADDOCK_ROOT/wasm/toolchain/emdawnwebgpu.sh"

llama_cpp=$("$PADDOCK_ROOT/wasm/llama-cpp-source.sh")
use_emscripten
emdawnwebgpu=$(emdawnwebgpu_dir)
# ggml probes the linker, which leaves a.out.js in the current folder.
mkdir -p "$1"
cd "$1"
output=$(emcmake cmake -G Ninja -S "$PADDOCK_ROOT/wasm" -B . -DCMAKE_BUILD_TYPE=Release \
  -DPADDOCK_VARIANT=jspi -DPADDOCK_ENGINE_VERSION=lint -DEMDAWNWEBGPU_DIR="$emdawnwebgpu" \
  -DLLAMA_CPP_DIR="$llama_cpp" 2>&1) || die "could not configure wasm/: $output"
