#pragma once

#include "coordinator/models/formats/model_format.h"

namespace paddock {

const ModelFormat& LitertlmFormat();

}  // namespace paddock
