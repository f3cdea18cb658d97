# shellcheck shell=bash
# What both engines' builds do with a user's own llama.cpp. Source it after pins.sh.

# The compiler sees copies of these and nothing else, so their hash covers all that it reads.
LLAMA_CPP_INPUTS=(CMakeLists.txt cmake ggml include src vendor)

KNOWN_TO_BUILD="llama.cpp $OLDEST_LLAMA_CPP is the oldest that is known to work, and $NEWEST_LLAMA_CPP the newest"

# refuse_source MESSAGE [LOG]: stops, as the sources don't build. That is status 3 for a commit, which
# a bisect then skips for good. So it is 1 unless the log shows that the computer is not to blame.
refuse_source() {
  printf 'error: %s\n' "$1" >&2
  [[ -n ${commit:-} ]] || exit 1
  (($# == 2)) || exit 3
  grep -qi 'error' "$2" || exit 1
  ! grep -Eqi 'No space left|Disk quota|Killed|SIGKILL|out of memory|allocate memory' "$2" || exit 1
  exit 3
}

# check_checkout DIR: stops unless it may be built. This takes no time, and needs no compiler.
check_checkout() {
  local input
  [[ -e $1/include/llama.h ]] ||
    refuse_source "$1 is not a checkout of llama.cpp: it has no include/llama.h"
  # The option came with the WebGPU backend's port to browsers.
  grep -qs GGML_WEBGPU_JSPI "$1/ggml/CMakeLists.txt" ||
    refuse_source "$1 is too old: its WebGPU backend can't run in a browser. $KNOWN_TO_BUILD"
  for input in "${LLAMA_CPP_INPUTS[@]}"; do
    [[ -e $1/$input ]] || refuse_source "$1 is not a whole llama.cpp: it has no $input"
  done
}

# Prints what is edited in the folder's inputs.
checkout_changes() { git -C "$1" status --porcelain -- "${LLAMA_CPP_INPUTS[@]}" 2>/dev/null || true; }

# checkout_version DIR HASH: prints a version that no other content has.
checkout_version() {
  local changes commit
  if [[ -e $1/.git ]] && commit=$(git -C "$1" rev-parse --short=12 HEAD 2>/dev/null); then
    changes=$(checkout_changes "$1")
    echo "local-$commit${changes:+-dirty}+${2:0:8}"
  else
    echo "local-unversioned+${2:0:8}"
  fi
}

# inputs_in_commit REPOSITORY COMMIT [OPTION]: lists them, each with git's hash of its content.
inputs_in_commit() { git -C "$1" ls-tree "${@:3}" "$2" -- "${LLAMA_CPP_INPUTS[@]}"; }

# export_commit REPOSITORY COMMIT TO: it only reads the repository.
export_commit() {
  local inputs
  rm -rf "$3"
  mkdir -p "$3"
  mapfile -t inputs < <(inputs_in_commit "$1" "$2" --name-only)
  git -C "$1" archive "$2" -- "${inputs[@]}" | tar -x -C "$3"
}

# mirror FROM TO HASH PATH...: copies what differs in content, so that Ninja is not misled by a
# file's date. Prints what it changed.
mirror() {
  local from=$1 to=$2 hash=$3
  shift 3
  mkdir -p "$to"
  (cd "$from" && rsync --recursive --copy-links --checksum --delete --itemize-changes "$@" "$to")
  [[ $(hash_files "$to" "$@") == "$hash" ]] || die "$from changed during the build; try again"
}

# mirror_checkout DIR HASH TREE: copies it to TREE/llama.cpp, for a build in TREE/build.
mirror_checkout() {
  local changes
  changes=$(mirror "$1" "$3/llama.cpp" "$2" "${LLAMA_CPP_INPUTS[@]}")
  # Ninja doesn't notice that a generated file has lost one of its sources, such as a shader.
  if grep -q 'deleting.*/ggml-webgpu/' <<<"$changes"; then
    rm -rf "$3/build/llama.cpp/ggml/src/ggml-webgpu"
  fi
  changes=$(grep -Ev '\.(c|cpp|h)$|/ggml-webgpu/' <<<"$changes" || true)
  if [[ $changes == *'*deleting'* ]]; then rm -rf "$3/build"; fi
}

# compile_first TREE JOBS WHAT TARGET...: compiles what depends on llama.cpp's version before the
# long rest, and explains a failure.
compile_first() {
  local log=$1/first.log
  cmake --build "$1/build" --parallel "$2" --target "${@:4}" >"$log" 2>&1 && return
  grep -m 5 'error' "$log" | cut -c1-300 >&2 || true
  refuse_source "$3. $KNOWN_TO_BUILD. The compiler's whole output is in $log" "$log"
}
