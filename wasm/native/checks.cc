#include "native/checks.h"

#include <cstdint>

#include "engine/quality.h"
#include "native/gpu.h"

namespace paddock::native {

using nlohmann::json;

void Force(const json& baseline, engine::Generator& generator) {
  StartPhase("PHASE_FORCED_DECODE");
  const uint32_t earlier_submissions = GpuSubmissions();
  const engine::ForcedDecoding decoding = baseline.contains("token_ids")
                                              ? generator.Force(baseline.at("token_ids"))
                                              : generator.ForceText(baseline.value("text", ""));
  Send("forced_decoding", {{"top_token_ids", decoding.top_tokens},
                           {"margins", decoding.margins},
                           {"logit_deviations", decoding.logit_deviations},
                           {"gpu_submissions", GpuSubmissions() - earlier_submissions}});
}

void CheckQuality(const json& task, const engine::Model& model, engine::Generator& generator) {
  StartPhase("PHASE_QUALITY");
  const uint32_t chunk_tokens = task.at("chunk_tokens");
  if (task.contains("text")) {
    const engine::QualityReference made = engine::MakeQualityReference(
        model, generator, task.at("text"), task.at("chunks"), chunk_tokens);
    Send("quality_reference", {{"token_ids", made.tokens},
                               {"likeliest", made.likeliest},
                               {"drawn", made.drawn},
                               {"candidate_ids", made.candidates},
                               {"log_probabilities", made.log_probabilities}});
    return;
  }
  const json& given = task.at("reference");
  const engine::QualityReference reference = {.tokens = given.at("token_ids"),
                                              .likeliest = given.at("likeliest"),
                                              .drawn = given.at("drawn"),
                                              .candidates = given.at("candidate_ids"),
                                              .log_probabilities = given.at("log_probabilities")};
  const uint32_t earlier_submissions = GpuSubmissions();
  const engine::QualityScores scores = engine::ScoreQuality(generator, reference, chunk_tokens);
  Send("quality_scores", {{"divergences", scores.divergences},
                          {"same_top", scores.same_top},
                          {"gpu_submissions", GpuSubmissions() - earlier_submissions}});
}

}  // namespace paddock::native
