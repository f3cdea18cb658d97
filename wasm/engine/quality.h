// The two jobs of a quality check. paddock.v1.QualityTask says how the texts are read.
#ifndef PADDOCK_WASM_ENGINE_QUALITY_H_
#define PADDOCK_WASM_ENGINE_QUALITY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "engine/generator.h"

namespace paddock::engine {

// The fields of these two mean what those of their namesakes in paddock.v1 do.
struct QualityReference {
  Tokens tokens;
  uint32_t likeliest = 0;
  uint32_t drawn = 0;
  Tokens candidates;
  std::vector<float> log_probabilities;
};

struct QualityScores {
  std::vector<double> divergences;
  std::vector<bool> same_top;
};

QualityReference MakeQualityReference(const Model& model, Generator& generator,
                                      const std::string& text, uint32_t chunks,
                                      uint32_t chunk_tokens);

// In a page, harness/src/job/divergence.ts does this for every engine.
QualityScores ScoreQuality(Generator& generator, const QualityReference& reference,
                           uint32_t chunk_tokens);

}  // namespace paddock::engine

#endif  // PADDOCK_WASM_ENGINE_QUALITY_H_
