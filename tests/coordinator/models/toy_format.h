// A second format, which is all that a real one would add. Its models are folders:
//
//   graphs/QUANT.toy     the main file, which lists the weights' paths, one a line
//   config.txt           the number of parameters
//   text/chat.jinja      the chat template, if there is one
//   ...                  the weights
#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <filesystem>
#include <string>
#include <vector>

#include "coordinator/models/formats/formats.h"

namespace paddock {

// It is registered for as long as it lives.
class ToyFormat final : public ModelFormat {
 public:
  ToyFormat()
      : ModelFormat({.id = "toy",
                     .title = "Toy",
                     .example = "graphs/QUANT.toy",
                     .folder_marker = "graphs/full.toy"}) {
    ModelFormats().push_back(this);
  }
  ~ToyFormat() override { std::erase(ModelFormats(), this); }

  [[nodiscard]] bool Recognises(std::string_view path) const override {
    return path.ends_with(".toy");
  }

  [[nodiscard]] std::string MainFile(const std::string& path) const override {
    return "graphs/" + ModelFormat::MainFile(path);
  }

  [[nodiscard]] std::vector<std::string> OtherFiles(const std::string& main_file,
                                                    const ModelFolder& folder) const override {
    std::vector<std::string> paths =
        absl::StrSplit("config.txt\n" + folder.read(main_file), '\n', absl::SkipEmpty());
    if (folder.has(kTemplate)) paths.emplace_back(kTemplate);
    return paths;
  }

  [[nodiscard]] NameHints HintsIn(const std::string& path) const override {
    return {.quant = absl::AsciiStrToUpper(std::filesystem::path(path).stem().string())};
  }

  std::optional<ChatFormat> Inspect(const ReadModelBytes& read, v1::Model& model) const override {
    const auto whole = [&](int file) { return read(file, 0, model.files(file).size_bytes()); };
    model.mutable_facts()->set_format("toy");
    model.mutable_facts()->set_parameters(std::stoi(whole(1)));
    const int last = model.files_size() - 1;
    return ChatFormat{.source = model.files(last).name() == kTemplate ? whole(last) : ""};
  }

 private:
  static constexpr const char* kTemplate = "text/chat.jinja";
};

}  // namespace paddock
