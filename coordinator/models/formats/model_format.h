// All that Paddock knows of one format of model. A model is a tree of files in a folder, on a disk
// or on the hub. One is its main file, which is how a campaign names it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddock/v1/campaign.pb.h"
#include "proto/base/error.h"

namespace paddock {

// What a model says about chat, whatever its format.
struct ChatFormat {
  // Jinja. Empty if the model has none, and messages then stay as they are.
  std::string source;
  std::string bos_token;
  std::string eos_token;
};

// The most that is read of a file that is read whole.
inline constexpr std::uint64_t kMaxIndexBytes = std::uint64_t{16} << 20;

// The folder of a model whose files are not known yet. Paths are within it.
struct ModelFolder {
  std::function<bool(const std::string& path)> has;
  // The whole of a small file, such as an index. Throws where it is missing or too large.
  std::function<std::string(const std::string& path)> read;
};

// It is unclear which files make the model. The message starts with a file's name.
class DamagedModel : public Error {
 public:
  explicit DamagedModel(const std::string& message) : Error(ErrorCode::kDataLoss, message) {}
};

// What a file's path alone says, for hf:OWNER/REPO:QUANT and hf:OWNER/REPO:*.
struct NameHints {
  // In upper case. It may be empty.
  std::string quant;
  // As PassedOver.reason, where the file is certainly no model that runs.
  std::string fault;
  // It may be none, and so is inspected before it is downloaded.
  bool doubtful = false;
};

// Reads `length` bytes, all within the file, of the model's file with that index.
using ReadModelBytes =
    std::function<std::string(int file, std::uint64_t offset, std::size_t length)>;

class ModelFormat {
 public:
  struct Names {
    // As manifests and rows spell it.
    std::string_view id;
    // As messages spell it.
    std::string_view title;
    // A main file, as messages show it.
    std::string_view example;
    // The main file of each folder that is one model. A campaign can then name the folder.
    std::string_view folder_marker;
  };

  explicit ModelFormat(Names names) : names_(names) {}
  virtual ~ModelFormat() = default;

  [[nodiscard]] const Names& names() const { return names_; }

  // Whether a file at this path stands for a model of this format.
  [[nodiscard]] virtual bool Recognises(std::string_view path) const = 0;

  // The path of that model's main file within its tree, which lies in the same folder as `path`.
  [[nodiscard]] virtual std::string MainFile(const std::string& path) const {
    return path.substr(path.rfind('/') + 1);
  }

  // The paths of the model's other files, in a fixed order. Throws DamagedModel.
  [[nodiscard]] virtual std::vector<std::string> OtherFiles(const std::string& /*main_file*/,
                                                            const ModelFolder& /*folder*/) const {
    return {};
  }

  [[nodiscard]] virtual NameHints HintsIn(const std::string& /*path*/) const { return {}; }

  // Sets the model's `facts`, or its `problem` where a file is damaged or is no model that runs.
  // Sets neither for files that are too new for us, since an engine may yet read them. Gives the
  // model's chat format, if that can be read.
  virtual std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const = 0;

  // For a model that a lab has stored, perhaps with facts that are derived otherwise now.
  virtual void UpdateFacts(v1::Model& /*model*/) const {}

 private:
  Names names_;
};

}  // namespace paddock
