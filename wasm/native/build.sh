#!/usr/bin/env bash
# Builds the `native` engine, and installs it where the agent looks.
# See docs/reference/engines.md.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup/conda.sh"
# shellcheck source=wasm/pins.sh
source "$PADDOCK_ROOT/wasm/pins.sh"
# shellcheck source=wasm/checkout.sh
source "$PADDOCK_ROOT/wasm/checkout.sh"

USAGE="usage: wasm/native/build.sh [--vulkan | --no-vulkan] [--all-cpus] [--llama-bench | --src DIR] [--out DIR]"

# Debian 12's are too old for the cooperative-matrix shaders, on which prefill depends. A later
# glslang writes instructions that these spirv-tools can't optimise.
VULKAN_PACKAGES=(shaderc=2026.2 glslang=16.3 spirv-tools=2026.2 spirv-headers=1.4.350
  libvulkan-headers=1.4.341 libvulkan-loader=1.4.341)

has_vulkan_gpu() { compgen -G '/dev/dri/renderD*' >/dev/null || [[ -e /dev/nvidiactl ]]; }

# quietly COMMAND...: shows the output only of a failure. llama.cpp draws hundreds of warnings.
quietly() {
  "$@" >"$tree/build.log" 2>&1 && return
  tail -n 50 "$tree/build.log" >&2
  die "could not build the native engine; the whole log is $tree/build.log"
}

compile() { quietly cmake --build "$tree/build" --target "$@" --parallel "$jobs"; }

vulkan=false
if has_vulkan_gpu; then vulkan=true; fi
all_cpus=false
programs=(engine)
libraries=(llama ggml ggml-base)
own=
out=
while (($#)); do
  case $1 in
    --vulkan) vulkan=true ;;
    --no-vulkan) vulkan=false ;;
    --all-cpus) all_cpus=true ;;
    --llama-bench)
      programs+=(llama-bench)
      libraries+=(llama-bench-impl llama-common)
      ;;
    --src)
      [[ -d ${2:-} ]] || usage_error "--src needs a checkout of llama.cpp" "$USAGE"
      own=$(cd "$2" && pwd -P)
      shift
      ;;
    --out)
      [[ -n ${2:-} ]] || usage_error "--out needs a folder" "$USAGE"
      out=$2
      shift
      ;;
    -h | --help) echo "$USAGE" && exit ;;
    *) usage_error "unknown argument $1" "$USAGE" ;;
  esac
  shift
done
if on_mac && $vulkan; then usage_error "a Mac's engine uses Metal; leave out --vulkan" "$USAGE"; fi
if [[ -n $own && ${programs[*]} == *llama-bench* ]]; then
  usage_error "--llama-bench is only for the pinned llama.cpp; leave out --src" "$USAGE"
fi
# The engine named native is a reference for others' output, which a user's checkout must not be.
out=${out:-$PADDOCK_ROOT/build/libexec/paddock/engines/native${own:+-local}}
if [[ -n $own && $(basename "$out") == native ]]; then
  usage_error "the name native is the pinned llama.cpp's; give --out another" "$USAGE"
fi

need cmake ninja git
take_turns
use_huge_pages
# Inside a git hook, these would point git at the caller's repository.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
if [[ -n $own ]]; then
  check_checkout "$own"
  llama_cpp=$own
  hash=$(hash_files "$own" "${LLAMA_CPP_INPUTS[@]}")
  version=$(checkout_version "$own" "$hash")
else
  llama_cpp=$("$PADDOCK_ROOT/wasm/llama-cpp-source.sh")
  [[ -z $(git -C "$llama_cpp" status --porcelain --untracked-files=no) ]] ||
    die "$llama_cpp was edited; delete it"
  version=$LLAMA_CPP_VERSION
fi
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(affordable_jobs)}

options=(-DCMAKE_BUILD_TYPE=Release -DGGML_VULKAN="$vulkan" -DPADDOCK_ENGINE_VERSION="$version")
backends=()
if on_mac; then backends+=(ggml-metal); fi
if $vulkan; then
  sdk=$(conda_env vulkan-sdk "${VULKAN_PACKAGES[@]}")
  options+=(-DCMAKE_PREFIX_PATH="$sdk" -DVulkan_GLSLC_EXECUTABLE="$sdk/bin/glslc"
    -DVulkan_INCLUDE_DIR="$sdk/include" -DVulkan_LIBRARY="$sdk/lib/libvulkan.so")
  backends+=(ggml-vulkan)
fi

# One tree for all of Paddock's checkouts and options, so that no part of llama.cpp is compiled twice.
tree=$PADDOCK_CACHE/engine/trees/native-$(short_hash <<<"$llama_cpp")
take_lock "$tree.lock"
for folder in engine native; do
  mkdir -p "$tree/wasm/$folder"
  # By content, so that Ninja is not misled by a file's date.
  cmake -E copy_if_different "$PADDOCK_ROOT/wasm/$folder"/* "$tree/wasm/$folder"
done
if [[ -n $own ]]; then
  command -v rsync >/dev/null || PATH=$PATH:$(conda_env rsync rsync)/bin
  mirror_checkout "$own" "$hash" "$tree"
  llama_cpp=$tree/llama.cpp
  # Cached options would hide a changed default.
  options+=(--fresh)
fi

say "Compiling the native engine with llama.cpp $version (minutes, the first time)"
GIT_CEILING_DIRECTORIES=$tree quietly cmake -G Ninja -S "$tree/wasm/native" -B "$tree/build" \
  -DLLAMA_CPP_DIR="$llama_cpp" "${options[@]}"
if [[ -n $own ]]; then
  compile_first "$tree" "$jobs" "Paddock's engine does not compile against $own" engine_core
fi
bin=$tree/build/bin
if $all_cpus; then
  compile all-cpu-variants
  files=("$bin"/libggml-cpu-*.so)
else
  compile best-cpu-variant
  backends+=("ggml-cpu-$("$bin/best-cpu-variant" "$tree/build/cpu-tests")")
  files=()
fi
compile "${programs[@]}" "${backends[@]}"

staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT
chmod a+rx "$staged"
for name in "${programs[@]}" manifest.json; do files+=("$bin/$name"); done
for name in "${libraries[@]}" "${backends[@]}"; do files+=("$bin/lib$name".*); done
cp "${files[@]}" "$staged"
install_folder "$staged" "$out"
say "The native engine is in $out"
