#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace paddock {

// Checks a RapidCheck property with the same seed every time. RC_PARAMS can set another.
template <typename Property>
void ExpectAlways(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*replace=*/0);
  EXPECT_TRUE(rc::check(property));
}

// From `min` to `max`, whatever size RapidCheck has reached.
inline int Between(int min, int max) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(min, max + 1));
}

}  // namespace paddock
