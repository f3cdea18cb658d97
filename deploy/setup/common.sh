# shellcheck shell=bash
# What every Paddock script needs. Source it.

PADDOCK_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PADDOCK_CACHE=${PADDOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/paddock}
[[ $PADDOCK_CACHE == /* ]] || PADDOCK_CACHE=$PWD/$PADDOCK_CACHE
export PADDOCK_ROOT PADDOCK_CACHE

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

on_mac() { [[ $(uname -s) == Darwin ]]; }

# Up to here, a script must also run in macOS's bash 3.2. This starts it again in a recent one.
if on_mac; then
  # shellcheck source=deploy/setup/homebrew.sh
  source "$PADDOCK_ROOT/deploy/setup/homebrew.sh"
fi

# Without this, `set -e` is off inside $(...).
shopt -s inherit_errexit

# shellcheck source=deploy/setup/turns.sh
source "$PADDOCK_ROOT/deploy/setup/turns.sh"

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

# download URL FILE: fails soon if the host can't be reached, or if the transfer stalls.
download() {
  curl --fail --silent --show-error --location --connect-timeout 10 --speed-limit 1000 \
    --speed-time 30 --output "$2" "$1"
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

# usage_error PROBLEM USAGE
usage_error() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 2
}

# hash_files DIR PATH...: prints a hash of the names and content of the files at those paths.
hash_files() (
  cd "$1" || exit
  shift
  find -L "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | short_hash
)

# install_folder FROM TO: makes TO a copy of FROM. TO never holds a mix of old and new files.
install_folder() (
  set -e
  local from=$1 to=$2 staging
  [[ $to == /* ]] || to=$PWD/$to
  take_lock "$PADDOCK_CACHE/install.lock"
  diff -r "$from" "$to" &>/dev/null && return
  # A mistaken --out must not cost anyone their files.
  if [[ -e $to && $to != "$PADDOCK_ROOT"/build/@(share|libexec)/paddock/?* &&
    $(LC_ALL=C diff -rq "$from" "$to" || true) == *"Only in $to"* ]]; then
    die "$to holds other files; delete it, or choose another folder"
  fi
  mkdir -p "$(dirname "$to")"
  staging=$(mktemp -d "$(dirname "$to")/.staging.XXXXXX")
  cp -r "$from" "$staging/new"
  if [[ -e $to ]]; then mv "$to" "$staging/old"; fi
  mv "$staging/new" "$to"
  rm -rf "$staging"
)

available_bytes() {
  if on_mac; then
    # macOS keeps little memory free, and makes room when asked.
    echo $(($(PATH=$PATH:/usr/sbin sysctl -n hw.memsize) * 2 / 3))
  else
    echo $(($(sed -n 's/^MemAvailable: *\([0-9]*\) kB/\1/p' /proc/meminfo) * 1024))
  fi
}

# Compilers touch much fresh memory, which huge pages make quicker. Nothing that is measured may
# inherit this.
use_huge_pages() { export GLIBC_TUNABLES=${GLIBC_TUNABLES:-glibc.malloc.hugetlb=1}; }

# One compiler for each core, as far as memory goes: a file that uses gRPC or Beast can take 1.5 GB.
affordable_jobs() {
  local bytes limit jobs
  bytes=$(available_bytes)
  # In a container, /proc/meminfo describes the host.
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)) && bytes=$limit
  jobs=$((bytes / 1500000000))
  ((jobs > $(nproc))) && jobs=$(nproc)
  echo $((jobs > 0 ? jobs : 1))
}
