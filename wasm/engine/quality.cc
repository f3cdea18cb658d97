#include "engine/quality.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

namespace paddock::engine {
namespace {

// All logits would be 100 MB for each arm. These estimate the same divergence from 0.1 MB.
constexpr uint32_t kLikeliest = 16;
constexpr uint32_t kDrawn = 16;
// The logarithm of a probability that is as good as none. Some models rule tokens out.
constexpr double kLeastLog = -80;

// Of each position, in order, `see` gets the logarithms of all probabilities.
void ReadChunks(Generator& generator, const Tokens& tokens, uint32_t chunk_tokens,
                const std::function<void(const std::vector<double>&)>& see) {
  std::vector<double> logs;
  const auto normalise = [&](std::span<const float> logits) {
    const double top = std::ranges::max(logits);
    double sum = 0;
    for (const float logit : logits) sum += std::exp(logit - top);
    const double total = top + std::log(sum);
    if (!std::isfinite(total))
      throw std::runtime_error("the model's logits are not finite numbers");
    logs.clear();
    for (const float logit : logits) logs.push_back(std::max(logit - total, kLeastLog));
    see(logs);
  };
  const auto length = static_cast<std::ptrdiff_t>(chunk_tokens);
  for (auto chunk = tokens.begin(); tokens.end() - chunk >= length; chunk += length) {
    const auto half = chunk + (length / 2);
    generator.Read({chunk, half}, {half, chunk + length - 1}, normalise);
  }
}

// The probability of all tokens but `likeliest`. One less theirs would be lost to rounding.
double RestOf(const std::vector<double>& logs, std::span<const llama_token> likeliest) {
  double rest = 0;
  for (llama_token token = 0; std::cmp_less(token, logs.size()); ++token) {
    if (std::ranges::count(likeliest, token) == 0) rest += std::exp(logs[token]);
  }
  return rest;
}

Tokens CandidatesIn(const std::vector<double>& logs) {
  if (logs.size() <= kLikeliest) throw std::invalid_argument("the vocabulary is too small");
  Tokens order(logs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rest = order.begin() + kLikeliest;
  std::partial_sort(order.begin(), rest, order.end(), [&](llama_token one, llama_token other) {
    return std::pair(logs[one], other) > std::pair(logs[other], one);
  });
  Tokens candidates(order.begin(), rest);
  // One from the middle of each equal share of the rest's probability.
  const double share = RestOf(logs, candidates) / kDrawn;
  auto token = rest;
  double passed = std::exp(logs[*token]);
  for (uint32_t drawn = 0; drawn < kDrawn; ++drawn) {
    while (passed < (drawn + 0.5) * share && token + 1 != order.end()) {
      passed += std::exp(logs[*++token]);
    }
    candidates.push_back(*token);
  }
  return candidates;
}

// docs/reference/quality.md derives it.
double Divergence(const std::vector<double>& logs, std::span<const llama_token> candidates,
                  std::span<const float> expected, size_t likeliest) {
  double divergence = 0;
  double expected_rest = 1;
  for (size_t at = 0; at < likeliest; ++at) {
    const double probability = std::exp(double{expected[at]});
    divergence += probability * (expected[at] - logs.at(candidates[at]));
    expected_rest -= probability;
  }
  if (expected_rest <= 0) return std::max(divergence, 0.0);
  const double log_of_rests = std::log(expected_rest / RestOf(logs, candidates.first(likeliest)));
  double within_rest = 0;
  for (size_t at = likeliest; at < candidates.size(); ++at) {
    const double log_ratio = logs.at(candidates[at]) - expected[at] + log_of_rests;
    within_rest += std::expm1(log_ratio) - log_ratio;
  }
  within_rest /= static_cast<double>(candidates.size() - likeliest);
  return std::max(divergence + (expected_rest * (log_of_rests + within_rest)), 0.0);
}

}  // namespace

QualityReference MakeQualityReference(const Model& model, Generator& generator,
                                      const std::string& text, uint32_t chunks,
                                      uint32_t chunk_tokens) {
  QualityReference reference = {
      .tokens = model.Tokenize(text), .likeliest = kLikeliest, .drawn = kDrawn};
  const size_t wanted = size_t{chunks} * chunk_tokens;
  if (reference.tokens.size() < wanted) {
    throw std::invalid_argument("the texts make only " + std::to_string(reference.tokens.size()) +
                                " tokens");
  }
  reference.tokens.resize(wanted);
  // Where the model wants BOS, it takes the place of each chunk's first token.
  if (llama_vocab_get_add_bos(model.vocab())) {
    for (size_t at = 0; at < wanted; at += chunk_tokens) reference.tokens[at] = reference.tokens[0];
  }
  ReadChunks(generator, reference.tokens, chunk_tokens, [&](const std::vector<double>& logs) {
    for (const llama_token token : CandidatesIn(logs)) {
      reference.candidates.push_back(token);
      reference.log_probabilities.push_back(static_cast<float>(logs[token]));
    }
  });
  return reference;
}

QualityScores ScoreQuality(Generator& generator, const QualityReference& reference,
                           uint32_t chunk_tokens) {
  const size_t each = reference.likeliest + reference.drawn;
  QualityScores scores;
  ReadChunks(generator, reference.tokens, chunk_tokens, [&](const std::vector<double>& logs) {
    const size_t first = scores.divergences.size() * each;
    const auto candidates = std::span(reference.candidates).subspan(first, each);
    if (std::cmp_greater_equal(std::ranges::max(candidates), logs.size())) {
      throw std::invalid_argument("the reference has a larger vocabulary than the model");
    }
    scores.divergences.push_back(
        Divergence(logs, candidates, std::span(reference.log_probabilities).subspan(first, each),
                   reference.likeliest));
    scores.same_top.push_back(std::ranges::max_element(logs) - logs.begin() == candidates[0]);
  });
  return scores;
}

}  // namespace paddock::engine
