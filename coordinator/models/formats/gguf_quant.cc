#include "coordinator/models/formats/gguf_quant.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace paddock {
namespace {

using Types = std::set<std::string>;
// Each type with its share, the commonest first.
using Shares = std::vector<std::pair<std::string, double>>;

// Types that make up this much of the layers together describe them.
constexpr double kMost = 0.6;
// A type with this share is always named. No recipe gives its main type less.
constexpr double kLarge = 0.3;
// Publishers change a few tensors, and the recipe is still what it was.
constexpr double kFew = 0.1;

// How llama.cpp's quantizer mixes types for one file type (src/llama-quant.cpp).
struct Recipe {
  std::string main;
  // What it gives some of the other tensors.
  Types others;
  // It always gives some layer one of these, which tells it from its smaller sibling.
  Types marks;
};

Recipe RecipeOf(const std::string& file_type) {
  static const std::map<std::string, Recipe> kMixed = {
      {"Q4_0", {"Q4_0", {"Q4_1"}}},
      {"Q5_0", {"Q5_0", {"Q5_1"}}},
      {"Q2_K_S", {"Q2_K", {"Q4_K"}}},
      {"Q2_K", {"Q2_K", {"Q3_K", "Q4_K", "Q5_K"}}},
      {"Q3_K_S", {"Q3_K", {}}},
      {"Q3_K_M", {"Q3_K", {"Q4_K"}, {"Q4_K", "Q5_0"}}},
      {"Q3_K_L", {"Q3_K", {"Q4_K", "Q5_K"}, {"Q5_K", "Q5_1"}}},
      {"Q4_K_S", {"Q4_K", {"Q5_K"}}},
      {"Q4_K_M", {"Q4_K", {"Q5_K", "Q6_K"}, {"Q6_K", "Q8_0"}}},
      {"Q5_K_S", {"Q5_K", {}}},
      {"Q5_K_M", {"Q5_K", {"Q6_K"}, {"Q6_K", "Q8_0"}}},
      {"IQ1_S", {"IQ1_S", {"IQ2_XXS", "Q2_K", "Q4_K"}}},
      {"IQ1_M", {"IQ1_M", {"IQ2_XXS", "Q2_K", "Q4_K"}}},
      {"IQ2_XXS", {"IQ2_XXS", {"Q2_K", "Q4_K"}}},
      {"IQ2_XS", {"IQ2_XS", {"Q2_K", "Q4_K"}}},
      {"IQ2_S", {"IQ2_XS", {"IQ3_S", "Q4_K"}, {"IQ3_S"}}},
      {"IQ2_M", {"IQ2_S", {"IQ3_S", "Q4_K"}}},
      {"IQ3_XXS", {"IQ3_XXS", {"IQ2_S", "IQ3_S", "Q3_K", "Q4_K"}}},
      {"IQ3_XS", {"IQ3_S", {"IQ3_XXS", "Q4_K"}, {"IQ3_XXS"}}},
      {"IQ3_S", {"IQ3_S", {"Q4_K"}}},
      {"IQ3_M", {"IQ3_S", {"Q4_K"}, {"Q4_K"}}},
      {"IQ4_NL", {"IQ4_NL", {"Q5_K"}}},
      {"IQ4_XS", {"IQ4_XS", {"Q5_K"}}},
      {"MXFP4_MOE", {"MXFP4", {"Q8_0"}}}};
  const auto mixed = kMixed.find(file_type);
  return mixed != kMixed.end() ? mixed->second : Recipe{.main = file_type};
}

// The number in a type's name, as in IQ2_S or BF16.
int NominalBits(const std::string& type) {
  static const RE2 kNumber(R"((\d+))");
  int bits = 0;
  RE2::PartialMatch(type, kNumber, &bits);
  return bits;
}

// What the quantizer takes for rows that don't fill a recipe's blocks, or leaves as it is.
bool IsFallback(const std::string& type, const Recipe& recipe) {
  static const Types kFallbacks = {"IQ4_NL", "Q4_0", "Q5_0", "Q5_1", "Q8_0", "F16", "BF16", "F32"};
  return kFallbacks.contains(type) && NominalBits(type) >= NominalBits(recipe.main);
}

Shares SharesOf(const TypeCounts& counts) {
  double total = 0;
  for (const auto& [type, count] : counts) total += count;
  Shares shares;
  for (const auto& [type, count] : counts) shares.emplace_back(type, count / total);
  std::ranges::stable_sort(shares, std::greater(), &Shares::value_type::second);
  return shares;
}

bool BearOut(const Shares& shares, const Recipe& recipe) {
  double main = 0;
  double others = 0;
  double foreign = 0;
  bool marked = recipe.marks.empty();
  for (const auto& [type, share] : shares) {
    marked = marked || recipe.marks.contains(type);
    if (type == recipe.main) {
      main = share;
    } else if (recipe.others.contains(type)) {
      others += share;
    } else if (!IsFallback(type, recipe)) {
      foreign += share;
    }
  }
  return marked && main >= kLarge && main + others >= kMost && foreign < kFew;
}

std::string CommonestTypes(const Shares& shares) {
  std::vector<std::string> names;
  double named = 0;
  for (const auto& [type, share] : shares) {
    if (named >= kMost && share < kLarge) break;
    names.push_back(type);
    named += share;
  }
  return absl::StrJoin(names, "+");
}

// From such as "Q4_K 85%, Q6_K 15%, F32 <1%".
TypeCounts ParseMix(const std::string& tensor_types) {
  static const RE2 kShare(R"((\w+) (<?)(\d+)%)");
  TypeCounts percents;
  re2::StringPiece rest(tensor_types);
  std::string type;
  std::string under;
  for (double percent = 0; RE2::FindAndConsume(&rest, kShare, &type, &under, &percent);) {
    percents[type] = under.empty() ? percent : percent / 2;
  }
  return percents;
}

// A mix doesn't say which type the output layer has, but every recipe gives it the widest. Some of
// that type is kept, as layers may have it too.
TypeCounts WithoutOutputLayer(TypeCounts percents) {
  // Gemma 3 270M's is 63%.
  constexpr double kLargestPercent = 70;
  const auto width = [](const auto& entry) {
    return entry.second < 1 ? 0 : NominalBits(entry.first);
  };
  const auto widest = std::ranges::max_element(percents, {}, width);
  if (widest->second <= kLargestPercent) widest->second = 1;
  return percents;
}

// The last, since a name may also say what the file was quantized from.
RE2 LastInName(const std::string& quant) { return {R"((?i)^(?:.*[-./])?(?:\w*?_)??)" + quant}; }

std::string QuantMatching(const RE2& pattern, const std::string& path) {
  re2::StringPiece quant;
  if (!RE2::PartialMatch(path, pattern, &quant)) return "";
  const bool dynamic = absl::EndsWithIgnoreCase(path.substr(0, quant.data() - path.data()), "-UD-");
  return (dynamic ? "UD-" : "") + absl::AsciiStrToUpper(std::string(quant));
}

// Reports publish the tag, so it takes only known parts from a name, which may be private.
std::string TagIn(const std::string& file_name) {
  static const RE2 kKnown = LastInName(
      "([IT]?Q[1-8](?:_0_[48]_[48]|(?:_(?:[01K]|NL|X{0,2}[SL]|M)){1,2})|"
      "B?FP?(?:8|16|32)|MXFP4(?:_MOE)?|NVFP4)[-./_]");
  return QuantMatching(kKnown, file_name);
}

}  // namespace

void NameQuant(const TypeCounts& layers, const std::string& declared, const std::string& file_name,
               v1::ModelFacts& facts) {
  const Shares shares = SharesOf(layers);
  facts.set_quant(BearOut(shares, RecipeOf(declared)) ? declared : CommonestTypes(shares));
  std::string tag = TagIn(file_name);
  if (tag.empty()) tag = declared;
  const bool same = absl::StrReplaceAll(tag, {{"FP16", "F16"}, {"FP32", "F32"}}) == facts.quant();
  facts.set_quant_tag(same ? "" : tag);
}

v1::ModelFacts CorrectedFacts(const v1::Model& model) {
  v1::ModelFacts facts = model.facts();
  const bool is_current = facts.trained_context_tokens() > 0 || !facts.quant_tag().empty();
  const TypeCounts percents = ParseMix(facts.tensor_types());
  if (facts.format() != "gguf" || is_current || percents.empty()) return facts;
  NameQuant(WithoutOutputLayer(percents), model.facts().quant(),
            model.files().empty() ? "" : model.files(0).name(), facts);
  return facts;
}

std::string QuantIn(const std::string& path) {
  static const RE2 kAny = LastInName(R"(((?:[IT]?Q|B?FP?|[A-Z]{2}FP)\d\w*)[-./])");
  return QuantMatching(kAny, path);
}

}  // namespace paddock
