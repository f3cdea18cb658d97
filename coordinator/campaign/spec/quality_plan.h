// Which jobs measure an arm's quality, against the reference that its [[model]] names.
#pragma once

#include <cstdint>
#include <vector>

#include "coordinator/campaign/spec/pass.h"
#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"

namespace paddock {

// As `llama-perplexity -c 128 --chunks 8` reads a text.
inline constexpr int kQualityChunks = 8;
inline constexpr int kQualityChunkTokens = 128;
inline constexpr int kPositionsPerChunk = (kQualityChunkTokens / 2) - 1;
inline constexpr int kQualityPositions = kQualityChunks * kPositionsPerChunk;

// Null where its model names none.
const v1::Model* QualityReferenceOf(const v1::Campaign& campaign, const v1::Arm& arm);
// `model` is one of the campaign's own.
bool IsQualityReference(const v1::Campaign& campaign, const v1::Model& model);
bool MeasuresQuality(const v1::Campaign& campaign);

// Whether every build in the lab that may run the arm shows its logits.
bool GivesLogits(const v1::Campaign& campaign, const v1::Arm& arm);

// In order. A reference is made once in a lab, so most turn out to be needless.
std::vector<Pass> QualityPasses(const v1::Campaign& campaign, const v1::Arm& arm,
                                const v1::DeviceDescription& device);

// The arm's own, but in the jobs that make the reference.
const v1::Model& ModelRunIn(const v1::Campaign& campaign, const v1::Arm& arm, Pass pass);

}  // namespace paddock
