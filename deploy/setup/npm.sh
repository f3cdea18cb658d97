# shellcheck shell=bash
# What the TypeScript projects' build scripts share. Source it.

# shellcheck source=deploy/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"

# refresh FOLDER HASH COMMAND...: runs COMMAND unless FOLDER was made from inputs with that hash.
refresh() {
  local stamp=$1/.inputs hash=$2
  shift 2
  [[ -e $stamp && $(<"$stamp") == "$hash" ]] && return
  rm -f "$stamp"
  "$@" >&2
  echo "$hash" >"$stamp"
}

install_packages() {
  say "Installing npm packages into $PWD/node_modules"
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
}

# Brings node_modules and the protocol's generated code up to date, in the current folder.
prepare_npm_project() {
  local packages
  packages=$(hash_files . package.json package-lock.json)
  refresh node_modules "$packages" install_packages
  refresh gen "$packages $(hash_files . buf.gen.yaml) $(hash_files "$PADDOCK_ROOT/proto" paddock)" \
    buf generate
}
