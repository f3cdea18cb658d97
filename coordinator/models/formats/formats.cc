#include "coordinator/models/formats/formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/models/formats/gguf.h"
#include "coordinator/models/formats/litertlm.h"
#include "coordinator/models/formats/mlc.h"
#include "coordinator/models/formats/onnx.h"

namespace paddock {

std::vector<const ModelFormat*>& ModelFormats() {
  static std::vector<const ModelFormat*> formats = {&GgufFormat(), &OnnxFormat(), &MlcFormat(),
                                                    &LitertlmFormat()};
  return formats;
}

const ModelFormat* FindFormat(std::string_view path) {
  for (const ModelFormat* format : ModelFormats()) {
    if (format->Recognises(path)) return format;
  }
  return nullptr;
}

const ModelFormat& FormatOf(std::string_view path) {
  const ModelFormat* format = FindFormat(path);
  return format != nullptr ? *format : *ModelFormats().front();
}

const ModelFormat& FormatOf(const v1::Model& model) {
  if (!model.files().empty()) return FormatOf(model.files(0).name());
  return FormatOf(model.has_hub() ? model.hub().path() : model.reference());
}

bool TakesFormat(const v1::EngineManifest& engine, const ModelFormat& format) {
  if (engine.formats().empty()) return &format == ModelFormats().front();
  return std::ranges::count(engine.formats(), format.names().id) > 0;
}

std::string FormatTitles() {
  std::string text;
  for (const ModelFormat* format : ModelFormats()) {
    if (!text.empty()) text += format == ModelFormats().back() ? " or " : ", ";
    text += format->names().title;
  }
  return text;
}

std::string ExampleReference() {
  return fmt::format("hf:OWNER/REPO/{}", ModelFormats().front()->names().example);
}

}  // namespace paddock
