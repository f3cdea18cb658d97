// Holds the CPU kernels of llama.cpp-tuned against sums in double precision, on seeded random
// shapes. Each result must also be the same with 1, 2 and 3 threads.
// tests/bench/tuned-kernels.sh builds this for Node, and runs it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "ggml-cpu.h"
#include "ggml.h"

namespace {

using Shape = std::array<int, 4>;
using Row = std::vector<float>;
using Sums = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

ggml_threadpool* SharedThreads() {
  static ggml_threadpool* const kThreads = [] {
    ggml_threadpool_params params = ggml_threadpool_params_default(3);
    params.poll = 0;
    return ggml_threadpool_new(&params);
  }();
  return kThreads;
}

// One random operation.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {}

  // Each returns the largest error, as a share of the size of what was added up.
  double Product(bool of_experts);
  double Attention();
  double Exponentials();

 private:
  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int>(choices.size()) - 1)];
  }

  static char* At(const ggml_tensor* tensor, int row, int matrix, int batch) {
    return static_cast<char*>(tensor->data) + row * tensor->nb[1] + matrix * tensor->nb[2] +
           batch * tensor->nb[3];
  }

  static void ForEachRow(const ggml_tensor* tensor, const auto& visit) {
    for (int batch = 0; batch < tensor->ne[3]; ++batch) {
      for (int matrix = 0; matrix < tensor->ne[2]; ++matrix) {
        for (int row = 0; row < tensor->ne[1]; ++row) visit(row, matrix, batch);
      }
    }
  }

  static Row Decode(ggml_type type, const char* data, int64_t size) {
    Row row(size);
    if (type == GGML_TYPE_F32) {
      std::memcpy(row.data(), data, size * sizeof(float));
    } else {
      ggml_get_type_traits(type)->to_float(data, row.data(), size);
    }
    return row;
  }

  static Row Read(const ggml_tensor* tensor, int row, int matrix, int batch) {
    return Decode(tensor->type, At(tensor, row, matrix, batch), tensor->ne[0]);
  }

  // Half of them have their rows apart, as the views of a cache do.
  ggml_tensor* Random(ggml_type type, Shape shape, float deviation, bool may_permute = true) {
    const bool permute = may_permute && Between(0, 1) == 1;
    if (permute) std::swap(shape[1], shape[2]);
    ggml_tensor* tensor = ggml_new_tensor_4d(ggml(), type, shape[0], shape[1], shape[2], shape[3]);
    Row values(ggml_nelements(tensor));
    std::normal_distribution<float> normal(0, deviation);
    std::ranges::generate(values, [&] { return normal(random_); });
    ggml_quantize_chunk(type, values.data(), tensor->data, 0, ggml_nrows(tensor), shape[0],
                        nullptr);
    return permute ? ggml_permute(ggml(), tensor, 0, 2, 1, 3) : tensor;
  }

  // Activations that quantize without loss, so that nothing but a kernel's fault is left.
  void MakeExact(const ggml_tensor* activations, int64_t block) {
    ForEachRow(activations, [&](int row, int matrix, int batch) {
      auto* values = reinterpret_cast<float*>(At(activations, row, matrix, batch));
      for (float* first = values; first < values + activations->ne[0]; first += block) {
        const float step = OneOf({0.0F, 0.125F, 0.5F, 1.0F, 2.0F});
        const int least = OneOf({-127, -127, 127});
        const auto noise = [&] { return static_cast<float>(Between(-40, 40)) / 100; };
        std::generate_n(first, block,
                        [&] { return step * static_cast<float>(Between(least, 127)); });
        first[0] = step * OneOf({-127.0F, 127.0F});
        // This is gone if it is rounded, and takes a whole step off if it is truncated.
        first[1] = step * (static_cast<float>(Between(-100, 100)) + noise());
        exact_.emplace_back(first + 1, step == 0 ? 0 : step * std::round(first[1] / step));
      }
    });
  }

  // False if the number of threads changes the result.
  bool Compute(ggml_tensor* result) {
    ggml_cgraph* graph = ggml_new_graph(ggml());
    ggml_build_forward_expand(graph, result);
    std::vector<Row> results;
    for (const int threads : {3, 2, 1}) {
      std::memset(result->data, 0xFF, ggml_nbytes(result));
      ggml_cplan plan = ggml_graph_plan(graph, threads, SharedThreads());
      std::vector<uint8_t> work(plan.work_size, 0xFF);
      plan.work_data = work.data();
      ggml_graph_compute(graph, &plan);
      results.push_back(Decode(GGML_TYPE_F32, At(result, 0, 0, 0), ggml_nelements(result)));
    }
    const auto is_near = [](float one, float other) { return std::abs(one - other) < 1e-5; };
    return std::ranges::equal(results[0], results[2], is_near) &&
           std::ranges::equal(results[1], results[2], is_near);
  }

  void Compare(double actual, double expected, double size) {
    const double error = actual == expected ? 0 : std::abs(actual - expected) / size;
    worst_ = std::isnan(error) ? kInfinity : std::max(worst_, error);
  }

  ggml_tensor* WindowMask(int cells, int tokens, int batches);
  static Sums Softmax(Sums scores, double sink);

  ggml_context* ggml() const { return context_.get(); }

  std::mt19937 random_;
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_{
      ggml_init({.mem_size = size_t{64} << 20, .mem_buffer = nullptr, .no_alloc = false}),
      ggml_free};
  std::vector<std::pair<float*, float>> exact_;
  double worst_ = 0;
};

double Trial::Product(bool of_experts) {
  const ggml_type type = OneOf({GGML_TYPE_Q4_0, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0, GGML_TYPE_Q4_K,
                                GGML_TYPE_Q5_K, GGML_TYPE_Q6_K});
  const int size = static_cast<int>(ggml_blck_size(type)) * Between(1, 3);
  const int tokens = OneOf({1, 1, 2, 3, 4, 5, 8, 19});
  const int matrices = Between(1, 4);
  const int batches = of_experts ? 1 : Between(1, 2);
  ggml_tensor* weights = Random(type, {size, Between(1, 150), matrices, batches}, 1);
  // No quantizer writes -128, and a file may hold it.
  if (type == GGML_TYPE_Q8_0) std::memset(At(weights, 0, 0, 0) + 2, Between(127, 128), 32);

  const int used = Between(1, matrices);
  const Shape shape = of_experts
                          ? Shape{size, OneOf({1, used}), tokens, 1}
                          : Shape{size, tokens, matrices * Between(1, 2), batches * Between(1, 2)};
  ggml_tensor* activations = Random(GGML_TYPE_F32, shape, 1);
  MakeExact(activations, ggml_blck_size(type));
  ggml_tensor* ids = ggml_new_tensor_2d(ggml(), GGML_TYPE_I32, used, tokens);
  auto* experts = static_cast<int32_t*>(ids->data);
  std::generate_n(experts, used * tokens, [&] { return Between(-1, matrices - 1); });

  ggml_tensor* result = of_experts ? ggml_mul_mat_id(ggml(), weights, activations, ids)
                                   : ggml_mul_mat(ggml(), weights, activations);
  if (!Compute(result)) return kInfinity;
  for (const auto& [place, value] : exact_) *place = value;
  ForEachRow(result, [&](int column, int matrix, int batch) {
    const int own = of_experts ? experts[matrix * used + column] : matrix / (shape[2] / matrices);
    const Row input = Read(activations, column % shape[1], matrix, batch);
    const double length =
        std::sqrt(std::inner_product(input.begin(), input.end(), input.begin(), 0.0));
    const Row actual = Read(result, column, matrix, batch);
    for (int row = 0; row < weights->ne[1]; ++row) {
      const Row factors =
          own < 0 ? Row(size) : Read(weights, row, own, batch / (shape[3] / batches));
      Compare(actual[row], std::inner_product(input.begin(), input.end(), factors.begin(), 0.0),
              length);
    }
  });
  return worst_;
}

// Each token sees a sliding window of cells, which may wrap around or be empty.
ggml_tensor* Trial::WindowMask(int cells, int tokens, int batches) {
  ggml_tensor* mask = Random(GGML_TYPE_F16, {cells, tokens, 1, batches}, OneOf({1e-5F, 1.0F}),
                             /*may_permute=*/false);
  const int start = Between(0, cells);
  const int window = OneOf({0, 1, Between(1, cells), Between(1, cells), cells});
  ForEachRow(mask, [&](int token, int matrix, int batch) {
    auto* row = reinterpret_cast<ggml_fp16_t*>(At(mask, token, matrix, batch));
    for (int cell = window; cell < cells; ++cell) {
      row[(start + token + cell) % cells] = ggml_fp32_to_fp16(-INFINITY);
    }
  });
  return mask;
}

Sums Trial::Softmax(Sums scores, double sink) {
  double total = std::exp(sink);
  for (double& score : scores) total += score = std::exp(score);
  for (double& score : scores) score = total > 0 ? score / total : 0;
  return scores;
}

double Trial::Attention() {
  const int key_size = OneOf({16, 64, 80, 128});
  const int value_size = OneOf({key_size, key_size, 48});
  const int cells = OneOf({16, 48, 256, 256, 4352});
  const int tokens = cells > 256 ? Between(1, 3) : OneOf({1, 1, 2, 7, 70});
  const int kv_heads = Between(1, 3);
  const int group = Between(1, 5);
  const int batches = Between(1, 2);
  const float softcap = OneOf({0.0F, 0.0F, 3.0F});
  // The smaller is subnormal in F16.
  const float value_deviation = OneOf({1.0F, 1e-5F});
  const float scale = 1 / std::sqrt(static_cast<float>(key_size));

  ggml_tensor* queries = Random(GGML_TYPE_F32, {key_size, tokens, kv_heads * group, batches}, 3);
  ggml_tensor* keys = Random(GGML_TYPE_F16, {key_size, cells, kv_heads, batches}, 1);
  ggml_tensor* values =
      Random(GGML_TYPE_F16, {value_size, cells, kv_heads, batches}, value_deviation);
  ggml_tensor* mask = Between(0, 4) > 0 ? WindowMask(cells, tokens, batches) : nullptr;
  ggml_tensor* sinks =
      Between(0, 2) == 0 ? Random(GGML_TYPE_F32, {kv_heads * group, 1, 1, 1}, 3) : nullptr;
  ggml_tensor* result = ggml_flash_attn_ext(ggml(), queries, keys, values, mask, scale, 0, softcap);
  ggml_flash_attn_ext_add_sinks(result, sinks);
  if (!Compute(result)) return kInfinity;

  ForEachRow(result, [&](int head, int token, int batch) {
    const Row query = Read(queries, token, head, batch);
    const Row biases = mask != nullptr ? Read(mask, token, 0, batch) : Row(cells);
    Sums scores(biases.begin(), biases.end());
    for (int cell = 0; cell < cells; ++cell) {
      const Row key = Read(keys, cell, head / group, batch);
      const double score = scale * std::inner_product(key.begin(), key.end(), query.begin(), 0.0);
      scores[cell] += softcap > 0 ? softcap * std::tanh(score / softcap) : score;
    }
    const Sums shares = Softmax(scores, sinks != nullptr ? Read(sinks, 0, 0, 0)[head] : -kInfinity);
    Sums expected(value_size);
    for (int cell = 0; cell < cells; ++cell) {
      const Row value = Read(values, cell, head / group, batch);
      for (int index = 0; index < value_size; ++index)
        expected[index] += shares[cell] * value[index];
    }
    const Row actual = Read(result, head, token, batch);
    for (int index = 0; index < value_size; ++index) {
      Compare(actual[index], expected[index], value_deviation);
    }
  });
  return worst_;
}

double Trial::Exponentials() {
  ggml_tensor* input =
      Random(GGML_TYPE_F32, {Between(1, 300), 1, 1, 1}, OneOf({1.0F, 10.0F, 99.0F}));
  ggml_tensor* silu = ggml_silu(ggml(), input);
  ggml_tensor* swiglu = ggml_swiglu_split(ggml(), input, input);
  ggml_tensor* softmax = ggml_soft_max(ggml(), input);
  if (!Compute(silu) || !Compute(swiglu) || !Compute(softmax)) return kInfinity;

  const Row values = Read(input, 0, 0, 0);
  const Sums shares = Softmax({values.begin(), values.end()}, -kInfinity);
  for (size_t index = 0; index < values.size(); ++index) {
    const double value = values[index];
    const double gate = value / (1 + std::exp(-value));
    for (const auto& [result, expected] :
         {std::pair(silu, gate), {swiglu, gate * value}, {softmax, shares[index]}}) {
      Compare(Read(result, 0, 0, 0)[index], expected, std::abs(expected) + 1e-20);
    }
  }
  return worst_;
}

bool Check(const char* name, unsigned trials, const auto& run) {
  constexpr double kLimit = 2e-5;
  double worst = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    const double error = run(Trial(seed));
    if (error > kLimit) std::printf("%s: seed %u has an error of %g\n", name, seed, error);
    worst = std::max(worst, error);
  }
  std::printf("%s: %u trials, largest error %.2g\n", name, trials, worst);
  return worst <= kLimit;
}

}  // namespace

int main() try {
  ggml_cpu_init();
  const std::array passed = {
      Check("matrix product", 300, [](Trial trial) { return trial.Product(false); }),
      Check("product of experts", 300, [](Trial trial) { return trial.Product(true); }),
      Check("attention", 100, [](Trial trial) { return trial.Attention(); }),
      Check("SiLU and softmax", 100, [](Trial trial) { return trial.Exponentials(); }),
  };
  return std::ranges::count(passed, false) > 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
