# shellcheck shell=bash
# What every Paddock script needs. Source it.

PADDOCK_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PADDOCK_CACHE=${PADDOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/paddock}
[[ $PADDOCK_CACHE == /* ]] || PADDOCK_CACHE=$PWD/$PADDOCK_CACHE
export PADDOCK_ROOT PADDOCK_CACHE

# Without this, `set -e` is off inside $(...).
shopt -s inherit_errexit

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# need PROGRAM...: stops unless every one is on PATH.
need() {
  local program
  for program; do
    command -v "$program" >/dev/null || die "$program is missing; install it and try again"
  done
}

# Prints a hash of stdin that is short enough for a folder's name.
short_hash() { sha256sum | cut -c1-16; }

# check_sha256 FILE SHA256
check_sha256() {
  local actual
  actual=$(sha256sum <"$1" | cut -d' ' -f1)
  [[ $actual == "$2" ]] || die "${1##*/} has SHA-256 $actual, but $2 is pinned"
}

# take_lock FILE: waits for the lock, and holds it until the current shell or subshell ends.
take_lock() {
  mkdir -p "$(dirname "$1")"
  exec 9>"$1"
  flock --nonblock 9 || {
    say "Waiting for another process that holds $1"
    flock 9
  }
}

# make_once DIR COMMAND...: runs `COMMAND... DIR` to create DIR, unless an earlier call finished.
# What an interrupted call left is removed, and calls take turns. COMMAND's output goes to stderr.
make_once() (
  set -e
  local dir=$1
  shift
  take_lock "$dir.lock"
  [[ -d $dir && -e $dir.done ]] && return
  rm -rf "$dir" "$dir.done"
  "$@" "$dir" >&2
  touch "$dir.done"
)
