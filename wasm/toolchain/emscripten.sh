# shellcheck shell=bash
# Emscripten, from conda-forge. Source it after deploy/setup/conda.sh and wasm/pins.sh.

# Puts Emscripten first on PATH, and sets EMSCRIPTEN_DIR and EMSCRIPTEN_ID.
use_emscripten() {
  local prefix binaryen
  # jinja2 is for Dawn's generator, and rsync for build.sh.
  prefix=$(conda_env emscripten "emscripten=$EMSCRIPTEN_VERSION" jinja2 rsync)
  binaryen=$(conda_env binaryen "binaryen=$BINARYEN_VERSION")

  # The user's settings for other projects would change the build without its manifest saying so.
  unset "${!EM_@}" "${!EMCC_@}" "${!CMAKE_@}" EMSDK EMSDK_PYTHON EMSCRIPTEN LLVM BINARYEN NODE_JS \
    CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH \
    PYTHONHOME PYTHONPATH
  EMSCRIPTEN_DIR=$prefix/lib/emscripten-$EMSCRIPTEN_VERSION
  export PATH=$EMSCRIPTEN_DIR:$prefix/bin:$PATH EM_BINARYEN_ROOT=$binaryen

  # The specs leave the compiler's exact version open, so go by what was installed.
  # shellcheck disable=SC2034
  EMSCRIPTEN_ID=$(basename -a "$prefix"/conda-meta/*.json "$binaryen"/conda-meta/*.json | short_hash)
}
