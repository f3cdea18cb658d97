#include "web/host_file.h"

#include <sys/types.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "engine/model.h"
#include "engine/piecewise_upload.h"

namespace paddock::web {
namespace {

using emscripten::val;

// A GGUF header is read a few bytes at a time, and runs to megabytes.
constexpr size_t kMinReadAheadBytes = size_t{256} * 1024;
// A tensor for the GPU is read a megabyte at a time, which is too little for a request.
constexpr size_t kMaxReadAheadBytes = size_t{16} * 1024 * 1024;

std::map<std::string, val>& HostFiles() {
  static std::map<std::string, val> files;
  return files;
}

off_t SizeOf(const val& file) { return static_cast<off_t>(file["size"].as<double>()); }

class Stream;

// Bytes that were read ahead. The parts of a split model are all open at once, and share them.
struct Window {
  const Stream* owner = nullptr;
  off_t start = 0;
  size_t size = 0;
  std::vector<char> bytes = std::vector<char>(kMaxReadAheadBytes);
};

std::shared_ptr<Window> SharedWindow() {
  static std::weak_ptr<Window> in_use;
  std::shared_ptr<Window> window = in_use.lock();
  if (!window) in_use = window = std::make_shared<Window>();
  return window;
}

// One open host file.
class Stream {
 public:
  explicit Stream(val file) : file_(std::move(file)), size_(SizeOf(file_)) {}
  ~Stream() {
    if (window_->owner == this) window_->owner = nullptr;
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ssize_t Read(char* into, size_t length) {
    length = BytesLeft(std::min<size_t>(length, std::numeric_limits<ssize_t>::max()));
    if (length == 0) return 0;
    if (!Copy(into, length)) {
      errno = EIO;
      return -1;
    }
    position_ += static_cast<off_t>(length);
    return static_cast<ssize_t>(length);
  }

  int Seek(off_t* offset, int whence) {
    off_t target = *offset;
    if (whence == SEEK_CUR) target += position_;
    if (whence == SEEK_END) target += size_;
    if (target < 0) {
      errno = EINVAL;
      return -1;
    }
    *offset = position_ = target;
    return 0;
  }

 private:
  size_t BytesLeft(size_t limit) const {
    return static_cast<size_t>(std::clamp<off_t>(size_ - position_, 0, limit));
  }

  bool Fetch(void* into, size_t length) const {
    // As doubles, since an address past 2 GB must not turn negative.
    const auto address = static_cast<double>(reinterpret_cast<uintptr_t>(into));
    const val done = file_.call<val>("read", static_cast<double>(position_),
                                     static_cast<double>(length), address);
#if PADDOCK_WEBGPU
    return done.await().isTrue();
#else
    // With no GPU to wait for, this build has no way to suspend.
    return done.isTrue();
#endif
  }

  bool Copy(char* into, size_t length) {
    Window& window = *window_;
    if (window.owner != this || position_ < window.start ||
        std::cmp_greater(position_ - window.start + static_cast<off_t>(length), window.size)) {
      const size_t ahead = BytesLeft(std::clamp(engine::PiecewiseUpload::BytesToCome(),
                                                kMinReadAheadBytes, kMaxReadAheadBytes));
      if (length >= ahead) return Fetch(into, length);
      window.owner = nullptr;
      if (!Fetch(window.bytes.data(), ahead)) return false;
      window.owner = this;
      window.start = position_;
      window.size = ahead;
    }
    std::copy_n(&window.bytes[static_cast<size_t>(position_ - window.start)], length, into);
    return true;
  }

  val file_;
  off_t size_;
  off_t position_ = 0;
  std::shared_ptr<Window> window_ = SharedWindow();
};

FILE* Open(const val& file) {
  const cookie_io_functions_t functions = {
      .read = [](void* stream, char* into,
                 size_t length) { return static_cast<Stream*>(stream)->Read(into, length); },
      .write = nullptr,
      .seek = [](void* stream, off_t* offset,
                 int whence) { return static_cast<Stream*>(stream)->Seek(offset, whence); },
      .close =
          [](void* stream) {
            delete static_cast<Stream*>(stream);
            return 0;
          },
  };
  FILE* opened = fopencookie(new Stream(file), "rb", functions);
  // stdio's own buffer would turn a large read into two requests.
  if (opened != nullptr) static_cast<void>(setvbuf(opened, nullptr, _IONBF, 0));
  return opened;
}

}  // namespace

std::string AddHostFile(const val& file) {
  const auto name = file["name"].as<std::string>();
  // llama.cpp keeps offsets in a size_t, which would wrap around and read the wrong weights.
  if (std::cmp_greater(SizeOf(file), std::numeric_limits<size_t>::max())) {
    throw engine::LoadError(name + " is 4 GiB or more, which 32-bit wasm can't address; " +
                            "split it with llama-gguf-split");
  }
  // Names need not be unique.
  std::string path = name;
  while (HostFiles().contains(path)) path.insert(0, "./");
  HostFiles().emplace(path, file);
  return path;
}

// The linker's --wrap sends every file that llama.cpp opens here.
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" FILE* __wrap_ggml_fopen(const char* path, const char* /*mode*/) {
  const auto found = HostFiles().find(path);
  if (found != HostFiles().end()) return Open(found->second);
  errno = ENOENT;
  return nullptr;
}

}  // namespace paddock::web
