// The formats that there are, and which one a model has.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "coordinator/models/formats/model_format.h"
#include "paddock/v1/campaign.pb.h"

namespace paddock {

// The first is the default: that of a local file which none recognises, and of an engine whose
// manifest names none. Only a test changes the list.
std::vector<const ModelFormat*>& ModelFormats();

// Null where none recognises the path.
const ModelFormat* FindFormat(std::string_view path);
// The default one then.
const ModelFormat& FormatOf(std::string_view path);
// By its main file, or by its reference while its files are not known.
const ModelFormat& FormatOf(const v1::Model& model);

bool TakesFormat(const v1::EngineManifest& engine, const ModelFormat& format);

// For messages, such as "GGUF or ONNX" and "hf:OWNER/REPO/FILE.gguf".
std::string FormatTitles();
std::string ExampleReference();

}  // namespace paddock
