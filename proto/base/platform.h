#pragma once

namespace paddock {

// For small differences, so that both sides are compiled everywhere. The build picks whole files.
#ifdef __APPLE__
inline constexpr bool kOnMac = true;
#else
inline constexpr bool kOnMac = false;
#endif

}  // namespace paddock
