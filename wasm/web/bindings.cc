// The engine as JavaScript sees it. harness/src/engines/llama.cpp/module.ts has the types.
// An instance of the module holds one model, and ends with its worker.

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/generator.h"
#include "engine/log.h"
#include "engine/model.h"
#include "engine/offload.h"
#include "engine/quality.h"
#include "ggml-backend.h"
#include "web/host_file.h"

namespace paddock::web {
namespace {

using emscripten::val;

struct Session {
  engine::Backend backend = engine::Backend::kCpu;
  engine::Options options;
  std::optional<engine::Model> model;
  std::optional<engine::Generator> generator;
};

Session& TheSession() {
  static Session session;
  return session;
}

val Failure(const std::string& kind, const std::string& message) {
  val failure = val::object();
  failure.set("error", kind);
  failure.set("message", message);
  return failure;
}

// A C++ exception would reach JavaScript as a bare address, so it is returned as text.
template <typename Body>
val Guarded(const Body& body) {
  try {
    return body();
  } catch (const engine::NoGpuError& error) {
    return Failure("no_gpu", error.what());
  } catch (const engine::LoadError& error) {
    return Failure("load", error.what());
  } catch (const std::exception& error) {
    return Failure("other", error.what());
  } catch (...) {
    return Failure("other", "the engine threw something that is not a std::exception");
  }
}

val CopyBytes(const std::string& bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  return val(emscripten::typed_memory_view(bytes.size(), data)).call<val>("slice");
}

val BuildInfo() {
  val info = val::object();
  info.set("variant", PADDOCK_VARIANT);
  info.set("engineVersion", PADDOCK_ENGINE_VERSION);
  info.set("buildConfig", PADDOCK_BUILD_CONFIG);
  return info;
}

val SetOption(const std::string& name, const std::string& value) {
  return Guarded([&] {
    TheSession().options.Set(name, value);
    return val::object();
  });
}

val LoadModel(const val& files, bool use_gpu) {
  return Guarded([&] {
    engine::CaptureLog([](bool is_error, const std::string& line) {
      val::module_property("onLog")(is_error, line);
    });
    ggml_set_abort_callback(
        [](const char* message) { val::module_property("onFatal")(std::string(message)); });

    std::vector<std::string> paths;
    for (const val& file : emscripten::vecFromJSArray<val>(files)) {
      paths.push_back(AddHostFile(file));
    }
    Session& session = TheSession();
    session.backend = use_gpu ? engine::Backend::kGpu : engine::Backend::kCpu;
    const engine::Model& model = session.model.emplace(paths, session.backend, session.options);
    const engine::Offload offload = engine::InspectOffload(model.get());

    val facts = val::object();
    facts.set("description", model.Description());
    facts.set("layers", offload.layers);
    facts.set("gpuLayers", offload.gpu_layers);
    facts.set("cpuWeightBytes", static_cast<double>(offload.cpu_weight_bytes));
    return facts;
  });
}

// `prompt` is text, or a number of fixed tokens.
val Prepare(const val& prompt, uint32_t depth, uint32_t max_tokens, int32_t threads) {
  return Guarded([&] {
    Session& session = TheSession();
    const engine::Model& model = session.model.value();
    const engine::Workload workload = {
        .prompt = prompt.isString() ? model.Tokenize(prompt.as<std::string>())
                                    : model.FixedTokens(prompt.as<uint32_t>(), engine::kPromptSeed),
        .depth = depth,
        .max_tokens = max_tokens,
        .rewind = !prompt.isString(),
    };
    const engine::Generator& generator = session.generator.emplace(model, workload, threads);

    val facts = val::object();
    facts.set("contextTokens", generator.context_tokens());
    facts.set("promptTokenIds", val::array(workload.prompt));
    return facts;
  });
}

val Generate(const val& on_step, const val& on_token) {
  return Guarded([&] {
    Session& session = TheSession();
    const engine::Run run = session.generator.value().Generate(
        [&](engine::Step step) { on_step(static_cast<int>(step)); }, [&] { on_token(); });

    val figures = val::object();
    figures.set("promptTokens", run.n_p_eval);
    figures.set("generatedTokens", run.n_eval + 1);
    figures.set("prefillMs", run.t_p_eval_ms);
    figures.set("decodeMs", run.t_eval_ms);
    figures.set("tokenIds", val::array(run.tokens));
    figures.set("textBytes", CopyBytes(session.model.value().Detokenize(run.tokens)));
    return figures;
  });
}

// `baseline` is text, or token ids.
val Force(const val& baseline) {
  return Guarded([&] {
    engine::Generator& generator = TheSession().generator.value();
    const engine::ForcedDecoding decoding =
        baseline.isString() ? generator.ForceText(baseline.as<std::string>())
                            : generator.Force(emscripten::vecFromJSArray<llama_token>(baseline));

    val choices = val::object();
    choices.set("topTokenIds", val::array(decoding.top_tokens));
    choices.set("margins", val::array(decoding.margins));
    choices.set("logitDeviations", val::array(decoding.logit_deviations));
    return choices;
  });
}

val Logits(const val& context, const val& fed, const val& see) {
  return Guarded([&] {
    TheSession().generator.value().Read(
        emscripten::vecFromJSArray<llama_token>(context),
        emscripten::vecFromJSArray<llama_token>(fed), [&](std::span<const float> logits) {
          see(emscripten::typed_memory_view(logits.size(), logits.data()));
        });
    return val::object();
  });
}

val MakeQualityReference(const std::string& text, uint32_t chunks, uint32_t chunk_tokens) {
  return Guarded([&] {
    Session& session = TheSession();
    const engine::QualityReference made = engine::MakeQualityReference(
        session.model.value(), session.generator.value(), text, chunks, chunk_tokens);

    val reference = val::object();
    reference.set("tokenIds", val::array(made.tokens));
    reference.set("likeliest", made.likeliest);
    reference.set("drawn", made.drawn);
    reference.set("candidateIds", val::array(made.candidates));
    reference.set("logProbabilities", val::array(made.log_probabilities));
    return reference;
  });
}

val Inspect() {
  return Guarded([&] {
    const engine::GraphFacts graphs = TheSession().generator.value().Inspect();

    val facts = val::object();
    facts.set("flashAttention", graphs.flash_attention);
    facts.set("cpuOperations",
              val::array(graphs.cpu_operations.begin(), graphs.cpu_operations.end()));
    return facts;
  });
}

// JSPI must be told which exports may wait. Asyncify finds out for itself.
template <typename Function>
void ExportSuspending(const char* name, Function function) {
#if PADDOCK_JSPI
  emscripten::function(name, function, emscripten::async());
#else
  emscripten::function(name, function);
#endif
}

}  // namespace

EMSCRIPTEN_BINDINGS(engine) {
  emscripten::function("buildInfo", &BuildInfo);
  emscripten::function("setOption", &SetOption);
  ExportSuspending("loadModel", &LoadModel);
  ExportSuspending("prepare", &Prepare);
  ExportSuspending("generate", &Generate);
  ExportSuspending("force", &Force);
  ExportSuspending("logits", &Logits);
  ExportSuspending("makeQualityReference", &MakeQualityReference);
  ExportSuspending("inspect", &Inspect);
}

#if PADDOCK_WEBGPU
// ggml opens a GPU device as soon as it registers the WebGPU backend, so the linker's --wrap keeps
// that backend from a CPU arm.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" ggml_backend_reg_t __real_ggml_backend_webgpu_reg();
extern "C" ggml_backend_reg_t __wrap_ggml_backend_webgpu_reg() {
  return TheSession().backend == engine::Backend::kGpu ? __real_ggml_backend_webgpu_reg() : nullptr;
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
#endif

}  // namespace paddock::web
