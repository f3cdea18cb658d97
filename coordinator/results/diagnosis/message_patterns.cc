#include "coordinator/results/diagnosis/message_patterns.h"

#include <re2/re2.h>

#include <array>
#include <span>

namespace paddock {
namespace {

struct Pattern {
  Pattern(const Cause& cause, const std::string& alternatives)
      : cause(&cause), expression("(?i)" + alternatives) {}

  const Cause* cause;
  RE2 expression;
};

// What says nothing of the cause, though it may hold any word: addresses, model files, the labels
// of GPU objects, a stack, and a library's guess at why.
std::string WithoutAsides(std::string text) {
  static const RE2 kAsides(
      R"((?i)\w+://\S+|\S+\.gguf\b| "[^"]*"\]| with '[^']*' label|\sat \w+_\w+.*|)"
      R"((this|it) (issue )?((can|could|may) (happen|be)|often occurs) (due to|because|caused).*|)"
      // Each is how a library says that something else went wrong. ONNX Runtime's "data" is that of
      // a tensor. After any C++ exception, wllama takes the letters GLUE for its answer's length.
      // TFLite fails to allocate tensors for any graph that it can't prepare.
      R"(failed to allocate tensors\b|)"
      R"(failed to download data from buffer|no gpu data for|previous call to '\w+\(\)' failed|)"
      R"(invalid typed array length: 1163217991)");
  RE2::GlobalReplace(&text, kAsides, " ");
  return text;
}

// The first that matches wins, so a root cause comes before what follows from it: a device is lost
// for lack of memory, and a shader is refused for lack of f16.
// tests/fixtures/failure-messages.tsv has the messages, and whose they are.
const auto& NamingPatterns() {
  static const std::array<Pattern, 13> kPatterns = {{
      // In these two, what follows only says what was going on at the time.
      {cause::kTimeout, R"(^\W*((\w*Error|page\.\w+): )*(timed out|timeout) (after )?\d+ ?m?s\b)"},
      {cause::kDownload,
       R"(^download\w* failed: (http )?[45]\d\d\b|error occurred while trying to load file|)"
       // A page of HTML came in place of the wasm.
       R"(expected magic word|match magic number|doesn't start with '.0asm|)"
       R"((incorrect|unsupported|unexpected) (response )?MIME type)"},
      {cause::kStorageQuota,
       R"(quota ?(has been |was |is |bytes )?(exceeded|reached)|)"
       R"(exceed\w* (the |its )?(storage )?quota|)"
       R"(NS_ERROR_DOM_QUOTA|NO_(DEVICE_)?SPACE|no space left|ENOSPC|(storage|disk) (is )?full|)"
       R"((not enough|insufficient) (\w+ )?((storage|disk) space|space on))"},
      {cause::kOutOfMemory,
       R"(out[ _-]?of[ _-]?((device|host|pool|gpu|video)[ _]?)?memory|\bOOM\b|bad_alloc|\bENOMEM|)"
       R"((allocation|alloc) (has )?fail|fail\w* to (allocate|grow|reserve)|)"
       R"(allocation size (overflow|must be)|(posix_memalign|mmap|[mc]alloc) failed|)"
       R"((cannot|can't|could not|couldn't|unable to) (allocate|enlarge|grow|reserve)|0x8007000E|)"
       R"((not enough|insufficient|significant) ?(\w+ )?memory|maximum memory size|jetsam|)"
       R"(not enough space in the|memory's declared maximum|page count is too large|)"
       R"(invalid (typed )?array ?(buffer )?length|MEMORY_(MAP_FAILED|EXCEEDED)|)"
       R"((buffer|binding).* (size|range) .*(exceeds|(larger|greater) than|too large)|)"
       R"(array ?buffer\w* (size )?exceeds the (maximum|supported)|wasm (\w+ )?code space|)"
       R"(mem_buffer != NULL)"},
      {cause::kGpuUnsupported,
       R"(shader[-_ ]?f16|extension .?f16.? .*not (allowed|enabled|supported)|HasFeature|)"
       R"(webgpu (is )?(not |un)(yet |currently )?(supported|available|enabled|implemented)|)"
       R"((not support|no|lacks|(cannot|can't) find) (webgpu|fp?16)|navigator\.gpu|)"
       R"(webgpu .*(disabled|blocklist|blocked)|\[webg(pu|l)\] backend not found|)"
       R"(request(Adapter|Device)|\bno (\w+ ){0,3}(adapters?|gpus?)\b|)"
       R"(webgpu context provider|create WebGPUChild|unsupported device: .?webgpu|)"
       R"((fail\w*|unable|could not|cannot) (to )?(get|find|request|acquire) .*(adapter|\bgpu|a device)|)"
       R"(unsupported ((web)?gpu |required )?features?|features? .*(not (yet )?|un)supported|)"
       R"(adapter (is|was) (null|not found)|required limit|requested max\w+ exceeds|)"
       R"(requires max[A-Z]\w+|LimitsExceeded|exceeds the maxBind\w+|)"
       // The limits on a shader's shape, which differ between GPUs.
       R"((workgroup|number of (dynamic )?(storage|uniform) buffers|dispatch size).* )"
       R"((exceeds|larger than|must be less)|)"
       R"(ERROR_(INCOMPATIBLE_DRIVER|FEATURE_NOT_PRESENT)|DXGI_ERROR_UNSUPPORTED)"},
      {cause::kGpuDeviceLost,
       R"(device[\W_]*(is |was |has been )?(lost|removed|hung|reset|destroyed)|)"
       R"(lost (the )?(gpu )?device|destroyed (web)?gpu ?device|)"
       R"(external instance reference|instance (was )?dropped|context (is |was )?lost|)"
       R"(gpu[ _](process )?(crash|exited|hang|hung|reset|fault|connection lost)|)"
       R"(IOGPUCommandBufferCallbackError|IOAF code|MTLCommandBufferError|DRIVER_INTERNAL_ERROR)"},
      {cause::kShaderCompile,
       R"(shader ?module|GPUPipelineError|create_?\w*pipeline|invalid \w*pipeline|)"
       R"(\b(wgsl|tint|naga|msl|hlsl|fxc|dxc|d3dcompile|spir-?v|program_source|MTLLibrary\w*)\b|)"
       R"(shader.*(compil|validation|translat|pars)|compil.*shader|)"
       R"(pipeline.*(creation|compil|is invalid))"},
      {cause::kPageKilled,
       R"(a problem (repeatedly )?occurred|(page|tab|target|renderer) (has |just |was )?)"
       R"((crash|killed|reloaded)|aw,? snap|(web ?content|web|render(er)?|content) process .*)"
       R"((crash|gone|terminat|killed|exited)|RESULT_CODE_KILLED|target (page.* )?closed|)"
       R"(STATUS_(ACCESS_VIOLATION|BREAKPOINT)|browsing context has been discarded|)"
       R"((page|webview) has (been )?closed|frame (was|has been) detached|execution context was destroyed|)"
       R"(no ?such ?window|web view not found|window already closed)"},
      {cause::kBrowserFailed,
       // It can't run this wasm.
       R"(no webassembly compiler|no native wasm support|code generation disallowed|)"
       R"((webassembly\S*|SharedArrayBuffer) (is )?)"
       R"((not (defined|supported|available|a constructor)|undefined|disabled)|)"
       R"(find variable: (webassembly|SharedArrayBuffer)|simd (is )?(un|not )(supported|enabled)|)"
       R"(webassembly [\w ]*(not supported|does not support)|\bCompileError|wasm validation error|)"
       R"(webassembly\.module (doesn't (parse|validate)|failed compiling)|can't parse wasm|)"
       R"(wasm[\w ]* not enabled|non-secure context|shared memory disabled|no supported storage|)"
       R"((OPFS( API)?|browser cache|service worker API) (is )?(un|not )available|)"
       // It didn't start, or its driver lost it.
       R"(fail\w* to (launch|start) .*(browser|chrom|firefox|safari|webkit)|)"
       R"((chrom\w+|firefox|safari|process) failed to (launch|start)|cannot launch firefox|)"
       R"((browser|safari) (launch failed|session lost)|browserType\.launch|DevToolsActivePort|)"
       R"(session ?not ?created|could not (create|start) a (new )?session|no ?such ?session|)"
       R"(invalid ?session ?id\b([^:]|: \D|$)|session (deleted|closed)|disconnected: |marionette|)"
       R"(process unexpectedly closed|server terminated early|waiting for the WebDriver server|)"
       R"((cannot find|could not locate) (chrom\w+|firefox)|executable doesn't exist|)"
       R"(missing (system )?dependencies|error while loading shared libraries|)"
       R"(browser (has )?(been )?(closed|disconnected|exited|crashed)|chrome not reachable)"},
      {cause::kDownload,
       R"(download\w* (has )?(fail|error|timed|abort|stall)|)"
       R"((fail\w* to|unable to|cannot) (fetch|download)|not found after download|)"
       R"(fetch(ing)? .*fail|network ?error|net::ERR_|NS_(ERROR_NET|BINDING)|NSURLError|)"
       R"(^(\w*Error: )?load failed|network connection was lost|connection appears to be offline|)"
       R"(\b(http|status)( error| status| code| of)*\W+[45]\d\d\b|bad gateway|gateway time|)"
       R"(\b404 not found|service unavailable|too many requests|error in (body|input) stream|)"
       R"(could not locate file|(unauthorized|forbidden) access to file|no gguf file found|)"
       R"(invalid model (url|id)|failed to load external data file|error consuming the response|)"
       R"(\bE(CONN(RESET|REFUSED)|NOTFOUND|AI_AGAIN|TIMEDOUT)\b)"},
      {cause::kBadModel,
       R"((invalid|bad|read) magic|gguf_init|\bgguf(v\d| (version|split|file|type))|)"
       R"((invalid|not an?|unsupported|corrupt\w*|truncated) (valid )?(gguf|model)|)"
       R"((unknown|unsupported) ((model )?architecture|(pre-)?tokenizer|vocab|layer type)|)"
       R"(corrupted or incomplete|\bin (the )?model file|key not found in model|)"
       R"((missing|wrong number of|duplicate|failed to read) (tensor|key)|wrong shape|)"
       R"(\btensor '[^']*' (has|of type|not found|is dup|size|dimension)|with invalid data|)"
       R"(\bkey \S+ has (wrong|invalid)|(invalid|illegal) split|precompiled.charsmap|)"
       R"(error loading model (hyperparameters|vocabulary|architecture)|used as main model|)"
       R"(too many tensors|out of array bounds|for BPE vocab|model may be invalid|tensor-cache|)"
       R"(reached end of file|exceeds remaining file size|)"
       R"(protobuf parsing failed|INVALID_(PROTOBUF|GRAPH)|cannot handle tokenizer)"},
      {cause::kTimeout, R"(time[- ]?out|timed[ _]out|deadline exceeded|page became unresponsive)"},
      {cause::kWasmTrap,
       R"(RuntimeError|unreachable (code|executed)|out of bounds|signature mismatch|)"
       R"(call_indirect|indirect call|(divi\w+|remainder) by zero|GGML_(ASSERT|ABORT)|\bAborted\(|)"
       R"(unrepresentable|invalid conversion to integer|unaligned (atomic )?memory access|)"
       R"(stack (overflow|size exceeded)|too much recursion|)"
       R"(cannot run the operation|\[json\.exception\.)"},
  }};
  return kPatterns;
}

const auto& HintingPatterns() {
  static const std::array<Pattern, 5> kPatterns = {{
      {cause::kOutOfMemory, R"(memory allocation)"},
      {cause::kDownload, R"(download|fetch|\b404\b|network)"},
      {cause::kBadModel,
       R"((failed to|unable to|error) load\w* (the )?model|model load\w* failed|)"
       R"(can't create a session|\b(tensors?|tokenizer|vocab\w*)\b.*\b(invalid|missing|not found))"},
      // A request that was called off.
      {cause::kUnknown, R"(AbortError|(map|operation) aborted)"},
      {cause::kWasmTrap, R"(\babort|unreachable|wasm.*(trap|exception|fail|error))"},
  }};
  return kPatterns;
}

const Cause& FirstMatch(std::span<const Pattern> patterns, const std::string& text) {
  const std::string gist = WithoutAsides(text);
  for (const Pattern& pattern : patterns) {
    if (RE2::PartialMatch(gist, pattern.expression)) return *pattern.cause;
  }
  return cause::kUnknown;
}

}  // namespace

const Cause& CauseNamedIn(const std::string& text) { return FirstMatch(NamingPatterns(), text); }

const Cause& CauseHintedIn(const std::string& text) {
  const Cause& named = CauseNamedIn(text);
  return &named != &cause::kUnknown ? named : FirstMatch(HintingPatterns(), text);
}

bool TellsOfRefusal(const std::string& text) {
  static const RE2 kRefusal(R"(\b(40[0134]|410|451)\b)");
  return RE2::PartialMatch(text, kRefusal);
}

}  // namespace paddock
