#pragma once

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// llama.cpp's: one file, or the parts of a split one in order.
const ModelFormat& GgufFormat();

}  // namespace paddock
