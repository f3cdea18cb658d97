#!/usr/bin/env bash
# Builds the llama.cpp engine into one bundle per variant. See docs/reference/llama-cpp.md.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup/conda.sh"
# shellcheck source=wasm/pins.sh
source "$PADDOCK_ROOT/wasm/pins.sh"
# shellcheck source=wasm/checkout.sh
source "$PADDOCK_ROOT/wasm/checkout.sh"
# shellcheck source=wasm/series.sh
source "$PADDOCK_ROOT/wasm/series.sh"
# shellcheck source=wasm/toolchain/emscripten.sh
source "$PADDOCK_ROOT/wasm/toolchain/emscripten.sh"
# shellcheck source=wasm/toolchain/emdawnwebgpu.sh
source "$PADDOCK_ROOT/wasm/toolchain/emdawnwebgpu.sh"

USAGE="usage: [LLAMA_CPP_DIR=DIR] wasm/build.sh [jspi] [asyncify] [simd] [--out DIR] [--commit HASH [--key]]
       wasm/build.sh --tuned [jspi] [asyncify] [simd] [relaxed] [--out DIR [--up-to N] [--without N]...]
  --commit   build that commit of LLAMA_CPP_DIR, whatever is checked out there
  --key      build nothing, and print a hash of all that would go into the build
  --tuned    build llama.cpp-tuned: the pinned llama.cpp with wasm/patches/
  --up-to    stop after the patch whose name starts with that number
  --without  leave out that patch
It exits 3 if the commit itself does not build."

# As with LLAMA_CPP_INPUTS, the compiler sees only copies of these.
ENGINE_INPUTS=(CMakeLists.txt manifest.json.in engine web)

# compile VARIANT BUNDLE
compile() {
  local variant=$1 bundle=$2 tree sources
  # Every llama.cpp takes turns in one tree, so that each compiles only what differs from the last.
  tree=$PADDOCK_CACHE/engine/trees/${variant/relaxed/simd}-$toolchain_hash
  (
    take_lock "$tree.lock"
    mirror "$PADDOCK_ROOT/wasm" "$tree/wasm" "$engine_hash" "${ENGINE_INPUTS[@]}" >/dev/null
    mirror_checkout "$llama_cpp" "$llama_cpp_hash" "$tree"

    say "Compiling the $variant engine with llama.cpp $version (minutes, the first time)"
    # ggml probes the linker, which leaves files in the current folder.
    cd "$tree"
    # --fresh, because cached options would hide a changed default.
    GIT_CEILING_DIRECTORIES=$tree emcmake cmake --fresh -G Ninja -S "$tree/wasm" -B "$tree/build" \
      -DCMAKE_BUILD_TYPE=Release -DPADDOCK_VARIANT="$variant" -DPADDOCK_ENGINE_VERSION="$version" \
      -DPADDOCK_DAWN_VERSION="$dawn" -DEMDAWNWEBGPU_DIR="$emdawnwebgpu" \
      -DLLAMA_CPP_DIR="$tree/llama.cpp" >"$tree/configure.log" 2>&1 || {
      cat "$tree/configure.log"
      refuse_source "could not configure the $variant engine" "$tree/configure.log"
    }
    if [[ -n ${LLAMA_CPP_DIR:-} ]]; then
      # To Ninja, SOURCE^ is that file's object.
      sources=("$tree"/wasm/{engine,web}/*.cc)
      compile_first "$tree" "$jobs" "Paddock's engine does not compile against $llama_cpp" \
        "${sources[@]/%/^}"
      [[ $variant == simd ]] || compile_first "$tree" "$jobs" \
        "the WebGPU backend of $llama_cpp does not compile with Dawn $dawn" \
        "$tree/llama.cpp/ggml/src/ggml-webgpu/ggml-webgpu.cpp^"
    fi
    cmake --build "$tree/build" --target engine --parallel "$jobs" 2>&1 | tee "$tree/build.log" ||
      refuse_source "the $variant engine does not compile" "$tree/build.log"
    mkdir "$bundle"
    cp "$tree"/build/{engine.js,engine.wasm,manifest.json} "$bundle"
  )
}

# Counts the lines of code between llama.cpp's C API and the harness's interface for any engine.
glue_lines() {
  cat "$PADDOCK_ROOT"/wasm/{engine,web}/*.[chi]* "$PADDOCK_ROOT"/harness/src/engines/llama.cpp/*.ts |
    grep -cvE '^[[:space:]]*(//|/\*|\*( |/|$)|$)'
}

# publish BUNDLE FOLDER. The glue is counted here, so that an edit of the adapter compiles nothing.
publish() (
  staged=$(mktemp -d)
  trap 'rm -rf "$staged"' EXIT
  chmod a+rx "$staged"
  cp "$1"/engine.{js,wasm} "$staged"
  lines=$(glue_lines)
  sed "s/%GLUE_LINES%/$lines/" "$1/manifest.json" >"$staged/manifest.json"
  install_folder "$staged" "$2"
)

variants=()
out=
commit=
only_key=false
tuned=false
up_to=
without=()
while (($#)); do
  case $1 in
    jspi | asyncify | simd | relaxed) variants+=("$1") ;;
    --out)
      [[ -n ${2:-} ]] || usage_error "--out needs a folder" "$USAGE"
      out=$2
      shift
      ;;
    --commit)
      [[ ${2:-} =~ ^[0-9a-f]{40,}$ && -n ${LLAMA_CPP_DIR:-} ]] ||
        usage_error "--commit needs a whole hash, and LLAMA_CPP_DIR" "$USAGE"
      commit=$2
      shift
      ;;
    --key) only_key=true ;;
    --tuned) tuned=true ;;
    --up-to | --without)
      [[ ${2:-} =~ ^[0-9]+$ ]] || usage_error "$1 needs a patch's number" "$USAGE"
      if [[ $1 == --up-to ]]; then up_to=$2; else without+=("$2"); fi
      shift
      ;;
    -h | --help) echo "$USAGE" && exit ;;
    *) usage_error "unknown argument $1" "$USAGE" ;;
  esac
  shift
done
if $tuned; then
  [[ -z $commit ]] || usage_error "--tuned builds only the pinned llama.cpp, and no --commit" "$USAGE"
  # Or a part of the series would run under the name of the whole.
  [[ -n $out || -z $up_to${without[*]} ]] || usage_error "--up-to and --without need --out" "$USAGE"
  choose_patches "$up_to" "${without[@]}"
  unset LLAMA_CPP_DIR
  ((${#variants[@]})) || variants=(jspi asyncify simd relaxed)
  out=${out:-$PADDOCK_ROOT/build/share/paddock/engines/llama.cpp-tuned}
else
  [[ ${variants[*]} != *relaxed* && -z $up_to${without[*]} ]] ||
    usage_error "relaxed, --up-to and --without need --tuned" "$USAGE"
  ((${#variants[@]})) || variants=(jspi asyncify simd)
  out=${out:-$PADDOCK_ROOT/build/share/paddock/engines/llama.cpp}
fi
[[ -n $commit ]] || ! $only_key || usage_error "--key needs --commit" "$USAGE"

need cmake ninja git
$only_key || take_turns
use_huge_pages
# Inside a git hook, these would point git at the caller's repository.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
llama_cpp=${LLAMA_CPP_DIR:-$("$PADDOCK_ROOT/wasm/llama-cpp-source.sh")}
[[ -n $commit ]] || check_checkout "$llama_cpp"
llama_cpp=$(cd "$llama_cpp" && pwd -P)
# Before use_emscripten, which forgets CMake's variables.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

use_emscripten
emdawnwebgpu=$(emdawnwebgpu_dir)
dawn=$(<"$emdawnwebgpu/dawn-version")
toolchain_hash=$(short_hash <<<"$EMSCRIPTEN_ID $(hash_files "$emdawnwebgpu" dawn-version webgpu{,_cpp})")
engine_hash=$(hash_files "$PADDOCK_ROOT/wasm" "${ENGINE_INPUTS[@]}")
recipe_hash=$(hash_files "$PADDOCK_ROOT/wasm" build.sh checkout.sh toolchain/emscripten.sh)
if $only_key; then
  listing=$(inputs_in_commit "$llama_cpp" "$commit")
  short_hash <<<"$toolchain_hash $recipe_hash $engine_hash ${variants[*]} $listing"
  exit
fi

if [[ -n $commit ]]; then
  take_lock "$PADDOCK_CACHE/engine/commit.lock"
  export_commit "$llama_cpp" "$commit" "$PADDOCK_CACHE/engine/commit"
  llama_cpp=$PADDOCK_CACHE/engine/commit
  check_checkout "$llama_cpp"
fi
llama_cpp_hash=$(hash_files "$llama_cpp" "${LLAMA_CPP_INPUTS[@]}")
# Only the untouched pinned copy gets the release's version.
if [[ -n $commit ]]; then
  version=local-${commit:0:12}+${llama_cpp_hash:0:8}
elif [[ -n ${LLAMA_CPP_DIR:-} ]]; then
  version=$(checkout_version "$llama_cpp" "$llama_cpp_hash")
else
  [[ -z $(checkout_changes "$llama_cpp") ]] ||
    die "$llama_cpp was edited; delete it, or build it as your own with LLAMA_CPP_DIR"
  version=$LLAMA_CPP_VERSION
fi
if $tuned; then
  take_lock "$PADDOCK_CACHE/engine/tuned.lock"
  origin=$llama_cpp
  llama_cpp=$(cd "$PADDOCK_CACHE/engine" && pwd -P)/tuned
  apply_patches "$origin" "$llama_cpp_hash" "$llama_cpp"
  llama_cpp_hash=$(hash_files "$llama_cpp" "${LLAMA_CPP_INPUTS[@]}")
  version+=-tuned+${llama_cpp_hash:0:8}
fi
key=$(short_hash <<<"$toolchain_hash $recipe_hash $engine_hash $llama_cpp_hash $version")

for variant in "${variants[@]}"; do
  bundle=$PADDOCK_CACHE/engine/bundles/$variant-$key
  make_once "$bundle" compile "$variant"
  publish "$bundle" "$out/$variant"
  say "The $variant engine (llama.cpp $version) is in $out/$variant"
done
