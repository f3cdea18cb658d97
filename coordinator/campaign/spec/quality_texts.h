#pragma once

namespace paddock {

// What a quality check reads. Changing it changes every figure.
const char* QualityTexts();

}  // namespace paddock
