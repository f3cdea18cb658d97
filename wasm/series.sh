# shellcheck shell=bash
# The patches that make llama.cpp-tuned of the pinned llama.cpp. Source it after checkout.sh.

# choose_patches UP_TO WITHOUT...: sets `patches`. A patch's number is the start of its file's name.
choose_patches() {
  local up_to=$1 number patch
  shift
  for number in $up_to "$@"; do
    compgen -G "$PADDOCK_ROOT/wasm/patches/$number-*.patch" >/dev/null ||
      die "no patch in $PADDOCK_ROOT/wasm/patches has the number $number"
  done
  patches=()
  for patch in "$PADDOCK_ROOT"/wasm/patches/*.patch; do
    number=${patch##*/}
    number=${number%%-*}
    [[ ! -e $patch || " $* " == *" $number "* ]] || patches+=("$patch")
    [[ $number != "$up_to" ]] || break
  done
}

# apply_patches FROM HASH TO: makes TO a copy of that llama.cpp, with `patches` applied in order.
apply_patches() {
  local patch
  mirror "$1" "$3" "$2" "${LLAMA_CPP_INPUTS[@]}" >/dev/null
  for patch in "${patches[@]}"; do
    # Inside another repository, git would skip the patch's files in silence.
    GIT_CEILING_DIRECTORIES=${3%/*} git -C "$3" apply --whitespace=nowarn "$patch" ||
      die "${patch##*/} does not apply to llama.cpp $LLAMA_CPP_VERSION after the patches before it"
  done
}
