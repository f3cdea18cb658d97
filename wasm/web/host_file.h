#ifndef PADDOCK_WASM_WEB_HOST_FILE_H_
#define PADDOCK_WASM_WEB_HOST_FILE_H_

#include <emscripten/val.h>

#include <string>

namespace paddock::web {

// Lets llama.cpp open a file whose bytes the JavaScript host fetches on demand, and returns the
// path to give it. `file` has a `name`, a `size`, and `read(offset, length, heapAddress)`, which
// resolves to whether it copied all those bytes into the heap. The wasm is suspended meanwhile.
std::string AddHostFile(const emscripten::val& file);

}  // namespace paddock::web

#endif  // PADDOCK_WASM_WEB_HOST_FILE_H_
