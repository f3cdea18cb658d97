#include "engine/model.h"

#include <array>
#include <random>

#include "engine/log.h"
#include "engine/settings.h"
#include "ggml-backend.h"
#ifdef __EMSCRIPTEN__
#include "engine/piecewise_upload.h"
#endif

namespace paddock::engine {
namespace {

std::string Piece(const llama_vocab* vocab, llama_token token) {
  const int32_t size = -llama_token_to_piece(vocab, token, nullptr, 0, 0, /*special=*/true);
  std::string piece(static_cast<size_t>(size), '\0');
  llama_token_to_piece(vocab, token, piece.data(), size, 0, /*special=*/true);
  return piece;
}

Tokens TokensOf(const llama_vocab* vocab, const std::string& text) {
  const auto tokenize = [&](Tokens& into) {
    return llama_tokenize(vocab, text.data(), static_cast<int32_t>(text.size()), into.data(),
                          static_cast<int32_t>(into.size()), /*add_special=*/false,
                          /*parse_special=*/true);
  };
  Tokens tokens;
  tokens.resize(static_cast<size_t>(-tokenize(tokens)));
  tokenize(tokens);
  return tokens;
}

bool WantsBos(const llama_vocab* vocab) {
  return llama_vocab_get_add_bos(vocab) && llama_vocab_bos(vocab) != LLAMA_TOKEN_NULL;
}

}  // namespace

ggml_backend_dev_t FindGpu() {
  for (const auto type : {GGML_BACKEND_DEVICE_TYPE_GPU, GGML_BACKEND_DEVICE_TYPE_IGPU}) {
    if (ggml_backend_dev_t device = ggml_backend_dev_by_type(type)) return device;
  }
  throw NoGpuError(WithLoggedErrors("llama.cpp found no GPU that it can use"));
}

Model::Model(const std::vector<std::string>& paths, Backend backend, const Options& options)
    : options_(options) {
  ForgetLoggedErrors();
  llama_backend_init();

  // Left to choose, llama.cpp falls back to the CPU in silence, and gives a GPU some of the work
  // even with no layers on it.
  const bool on_gpu = backend == Backend::kGpu;
  if (on_gpu) gpu_ = FindGpu();
  std::array<ggml_backend_dev_t, 2> devices = {gpu_, nullptr};
  llama_model_params params = ModelSettings();
  params.devices = devices.data();
  params.n_gpu_layers = on_gpu ? options.n_gpu_layers : 0;
#ifdef __EMSCRIPTEN__
  const PiecewiseUpload upload(devices.front(), params);
#endif

  std::vector<const char*> c_paths;
  c_paths.reserve(paths.size());
  for (const std::string& path : paths) c_paths.push_back(path.c_str());
  model_.reset(llama_model_load_from_splits(c_paths.data(), c_paths.size(), params));
  if (!model_) throw LoadError(WithLoggedErrors("llama.cpp could not load the model"));
  if (llama_model_has_encoder(get()) || !llama_model_has_decoder(get()) ||
      llama_vocab_n_tokens(vocab()) == 0) {
    throw LoadError("the model is not a decoder-only text model: " + Description());
  }
}

std::string Model::Description() const {
  std::array<char, 256> text{};
  llama_model_desc(get(), text.data(), text.size());
  return text.data();
}

Tokens Model::Tokenize(const std::string& text) const {
  Tokens tokens = TokensOf(vocab(), text);
  const llama_token bos = llama_vocab_bos(vocab());
  if (WantsBos(vocab()) && (tokens.empty() || tokens.front() != bos)) {
    tokens.insert(tokens.begin(), bos);
  }
  return tokens;
}

Tokens Model::TokenizeOutput(const std::string& text) const {
  Tokens tokens = TokensOf(vocab(), text);
  if (!Detokenize(tokens).starts_with(' ' + text.substr(0, text.find_first_not_of(' ') + 1))) {
    return tokens;
  }
  // SentencePiece has put a space first. It puts none after a line break, which merges with
  // nothing.
  tokens = TokensOf(vocab(), '\n' + text);
  tokens.erase(tokens.begin(), tokens.begin() + std::ssize(TokensOf(vocab(), "\n")));
  return tokens;
}

Tokens Model::FixedTokens(uint32_t count, uint32_t seed) const {
  std::minstd_rand random(seed);
  const auto vocab_size = static_cast<uint32_t>(llama_vocab_n_tokens(vocab()));
  Tokens tokens(count);
  for (llama_token& token : tokens) token = static_cast<llama_token>(random() % vocab_size);
  if (!tokens.empty() && WantsBos(vocab())) tokens.front() = llama_vocab_bos(vocab());
  return tokens;
}

std::string Model::Detokenize(std::span<const llama_token> tokens) const {
  std::string text;
  for (const llama_token token : tokens) text += Piece(vocab(), token);
  return text;
}

}  // namespace paddock::engine
