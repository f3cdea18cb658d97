// What `synthetic:SHAPE/QUANT` may name.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace paddock {

// The dimensions of a llama-architecture model whose output layer is its embedding.
struct SyntheticShape {
  std::string_view name;
  std::uint32_t layers;
  std::uint32_t embedding;
  std::uint32_t feed_forward;
  std::uint32_t heads;
  std::uint32_t key_value_heads;
  std::uint32_t vocabulary;
};

// After `tiny`, those of SmolLM2-135M, SmolLM2-360M and Llama-3.2-1B.
inline constexpr std::array<SyntheticShape, 4> kSyntheticShapes = {{
    {"tiny", 2, 256, 512, 4, 2, 512},
    {"135m", 30, 576, 1536, 9, 3, 49152},
    {"360m", 32, 960, 2560, 15, 5, 49152},
    {"1b", 16, 2048, 8192, 32, 8, 128256},
}};

inline constexpr std::array<std::string_view, 12> kSyntheticQuants = {
    "F32", "F16", "Q8_0", "Q5_1", "Q5_0", "Q4_1", "Q4_0", "Q6_K", "Q5_K", "Q4_K", "Q3_K", "Q2_K"};

// The K types pack rows in blocks of this many weights.
inline constexpr std::uint32_t kSuperBlock = 256;

}  // namespace paddock
