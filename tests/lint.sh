#!/usr/bin/env bash
# Runs every formatter and linter, and then fails if any did.
set -euo pipefail

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup/conda.sh"

# Pinned, because each version has findings of its own. From 21 on, clang-tidy skips system headers.
clang_version=22.1.0
shellcheck_version=0.11.0
yamllint_version=1.38.0
actionlint_version=1.7.12
dockerfile_utils_version=0.16.3

usage() {
  cat <<'USAGE'
Usage: tests/lint.sh [--fix] [FILE|FOLDER...]
  --fix  reformat, and apply Biome's safe fixes
With no FILE, every file that git does not ignore is checked, and clang-tidy reads a folder's files
together, as the build does. It takes its flags and the generated headers from PADDOCK_BUILD_DIR, by
default the build/ of `deploy/build.sh --tests`.
USAGE
}

fix=false
paths=()
for argument; do
  case $argument in
    --fix) fix=true ;;
    -h | --help) usage && exit ;;
    -*) usage >&2 && exit 2 ;;
    *) paths+=("$(realpath --canonicalize-existing "$argument")") ;;
  esac
done
build_dir=$(realpath --canonicalize-missing "${PADDOCK_BUILD_DIR:-$PADDOCK_ROOT/build}")

cd -P "$PADDOCK_ROOT"
need git
use_huge_pages
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

yaml=() workflows=() docker=() zsh=() fish=()
cpp=() web=() typed_source=() shell=() proto=() python=()
git --literal-pathspecs ls-files -z --cached --others --exclude-standard --deduplicate \
  -- "${paths[@]}" >"$scratch/files"
while IFS= read -r -d '' file; do
  [[ -f $file ]] || continue
  case $file in
    *.cc | *.h) cpp+=("$file") ;;
    *.c | *.cpp | *.hpp) die "$file: C++ files here end in .cc or .h" ;;
    .github/workflows/* | docs/examples/*.yaml) yaml+=("$file") workflows+=("$file") ;;
    *.yaml) yaml+=("$file") ;;
    */Dockerfile) docker+=("$file") ;;
    deploy/completion/_*) zsh+=("$file") ;;
    *.fish) fish+=("$file") ;;
    */package-lock.json) ;;
    *.ts | *.tsx | *.js | *.mjs | *.json | *.jsonc | *.css) web+=("$file") ;;
    *.sh | *.bash | .ci/run) shell+=("$file") ;;
    *.proto) proto+=("$file") ;;
    *.py) python+=("$file") ;;
  esac
  [[ $file != harness/*.ts && $file != coordinator/*.ts?(x) ]] || typed_source+=("$file")
done <"$scratch/files"

clang_tool_folder() {
  local prefix
  prefix=$(conda_env clang-tools {clang-tools,clang-format,clang-"${clang_version%%.*}"}=$clang_version)
  echo "$prefix/bin"
}

check_clang_format() {
  local tools mode=(--dry-run --Werror)
  if $fix; then mode=(-i); fi
  tools=$(clang_tool_folder)
  "$tools/clang-format" "${mode[@]}" "$@"
}

check_clang_tidy() {
  local tools wasm_build=() mode=()
  ((${#paths[@]})) || mode=(--by-folder)
  tools=$(clang_tool_folder)
  if [[ " $*" == *' wasm/'* ]]; then
    tests/lint/configure-wasm.sh "$scratch/wasm"
    wasm_build=(--wasm-build "$scratch/wasm")
  fi
  if [[ " $*" == *' wasm/native/'* ]]; then
    cmake -G Ninja -S wasm/native -B "$scratch/native" -DCMAKE_BUILD_TYPE=Release \
      -DLLAMA_CPP_DIR="$(wasm/llama-cpp-source.sh)" >"$scratch/native.log" 2>&1 ||
      die "could not configure wasm/native/: $(<"$scratch/native.log")"
    wasm_build+=(--wasm-build "$scratch/native")
  fi
  use_node
  node tests/lint/clang-tidy.ts --clang "$tools/clang-${clang_version%%.*}" --build "$build_dir" \
    "${wasm_build[@]}" "${mode[@]}" --cache "$PADDOCK_CACHE/clang-tidy" "$@"
}

use_shellcheck() {
  local prefix
  prefix=$(conda_env shellcheck shellcheck=$shellcheck_version)
  PATH=$prefix/bin:$PATH
}

check_shellcheck() {
  use_shellcheck
  shellcheck "$@"
}

# It gives each step's script to shellcheck.
check_actionlint() {
  local prefix
  prefix=$(conda_env actionlint actionlint=$actionlint_version)
  use_shellcheck
  "$prefix/bin/actionlint" "$@"
}

check_yamllint() {
  # A workflow has a key `on`.
  local prefix rules='{document-start: disable, line-length: {max: 100}, truthy: {check-keys: false}}'
  prefix=$(conda_env yamllint yamllint=$yamllint_version)
  "$prefix/bin/yamllint" --strict --config-data "{extends: default, rules: $rules}" "$@"
}

check_dockerfile_utils() {
  local file tool=$PADDOCK_CACHE/dockerfile-utils-$dockerfile_utils_version
  use_node
  make_once "$tool" npm install --ignore-scripts --no-audit --no-fund --loglevel=error \
    dockerfile-utils@$dockerfile_utils_version --prefix
  for file; do "$tool/node_modules/.bin/dockerfile-utils" lint "$file"; done
}

check_zsh() { for file; do zsh -f -n "$file"; done; }

check_fish() {
  for file; do fish --no-config --no-execute "$file"; done
  if $fix; then fish_indent --write "$@"; else fish_indent --check "$@"; fi
}

# Biome, buf and tsc are the harness's, and tsc needs the code that its build generates.
use_harness_tools() {
  [[ -e $scratch/harness ]] || harness/build.sh --out "$scratch/harness"
  use_node
  PATH=$PWD/harness/node_modules/.bin:$PATH
}

check_biome() {
  local mode=()
  if $fix; then mode=(--write); fi
  use_harness_tools
  biome check --no-errors-on-unmatched --error-on-warnings "${mode[@]}" "$@"
}

check_buf() {
  local status=0 mode=(--diff --exit-code)
  if $fix; then mode=(--write); fi
  use_harness_tools
  buf format proto "${mode[@]}" "${@/#/--path=}" || status=1
  buf lint proto "${@/#/--path=}" || status=1
  return $status
}

check_tsc() {
  use_harness_tools
  tsc --project harness --noEmit
  coordinator/dashboard/page/build.sh
  tsc --project coordinator/dashboard/page --noEmit
}

check_ruff() {
  local tools status=0 mode=(--diff)
  if $fix; then mode=(); fi
  tools=$(tests/fixtures/api-clients.sh)
  "$tools/ruff" format --no-cache --quiet "${mode[@]}" "$@" || status=1
  "$tools/ruff" check --no-cache --quiet "$@" || status=1
  return $status
}

check_mypy() {
  local tools
  tools=$(tests/fixtures/api-clients.sh)
  # The Python client's messages are generated as it is installed.
  "$tools/python" -m pip install --quiet --no-index --no-deps --no-build-isolation --no-compile \
    --root-user-action ignore --target "$scratch/python" proto/python/
  rm -r "$scratch/python/paddock_api"
  MYPYPATH=proto/python:$scratch/python \
    "$tools/mypy" --no-error-summary --cache-dir "$PADDOCK_CACHE/mypy" "$@"
}

ran=() failed=()

# run_check TOOL FILE...
run_check() {
  local tool=$1
  shift
  (($# > 0)) || return 0
  say "$tool, on $# file(s)"
  ran+=("$tool")
  # With `||` instead, `set -e` would be off inside the check.
  set +e
  (
    set -e
    "check_${tool//-/_}" "$@"
  )
  local status=$?
  set -e
  ((status == 0)) || failed+=("$tool")
}

run_check clang-format "${cpp[@]}"
run_check shellcheck "${shell[@]}"
run_check zsh "${zsh[@]}"
run_check fish "${fish[@]}"
run_check yamllint "${yaml[@]}"
run_check actionlint "${workflows[@]}"
run_check dockerfile-utils "${docker[@]}"
run_check biome "${web[@]}"
run_check buf "${proto[@]}"
run_check ruff "${python[@]}"
run_check mypy "${python[@]}"
run_check tsc "${typed_source[@]}"
run_check clang-tidy "${cpp[@]}"

((${#ran[@]} > 0)) || die "no linter applies to those files"
((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
say "Lint passed: ${ran[*]}"
