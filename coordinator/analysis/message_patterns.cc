#include "coordinator/analysis/message_patterns.h"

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
      R"((this|it) (can|could|may) (happen|be) (due to|because|caused).*)");
  RE2::GlobalReplace(&text, kAsides, " ");
  return text;
}

// The first that matches wins, so a root cause comes before what follows from it: a device is lost
// for lack of memory, and a shader is refused for lack of f16.
const auto& NamingPatterns() {
  static const std::array<Pattern, 13> kPatterns = {{
      // In these two, what follows only says what was going on at the time.
      {cause::kTimeout, R"(^\W*((\w*Error|page\.\w+): )*(timed out|timeout) (after )?\d+ ?m?s\b)"},
      {cause::kDownload, R"(^download\w* failed: (http )?[45]\d\d\b)"},
      {cause::kStorageQuota,
       R"(quota ?(has been |was |is )?(exceeded|reached)|exceed\w* (the |its )?(storage )?quota|)"
       R"(NS_ERROR_DOM_QUOTA|NO_(DEVICE_)?SPACE|no space left|ENOSPC|(storage|disk) (is )?full|)"
       R"((not enough|insufficient) (\w+ )?((storage|disk) space|space on))"},
      {cause::kOutOfMemory,
       R"(out[ _-]?of[ _-]?((device|host|pool|gpu|video)[ _]?)?memory|\bOOM\b|bad_alloc|\bENOMEM|)"
       R"((allocation|alloc) (has )?fail|fail\w* to (allocate|grow)|allocation size overflow|)"
       R"((cannot|can't|could not|couldn't|unable to) (allocate|enlarge|grow)|0x8007000E|)"
       R"((not enough|insufficient|significant) ?(\w+ )?memory|maximum memory size|jetsam|)"
       R"(invalid (typed )?array ?(buffer )?length|MEMORY_(MAP_FAILED|EXCEEDED)|)"
       R"((buffer|binding).* (size|range) .*(exceeds|(larger|greater) than|too large)|)"
       R"(mem_buffer != NULL)"},
      {cause::kGpuUnsupported,
       R"(shader[-_ ]?f16|extension .?f16.? .*not (allowed|enabled|supported)|HasFeature|)"
       R"(webgpu (is )?(not |un)(yet |currently )?(supported|available|enabled|implemented)|)"
       R"((not support|no|lacks) (webgpu|fp?16)|webgpu .*(disabled|blocklist)|navigator\.gpu|)"
       R"(request(Adapter|Device)|\bno (\w+ ){0,3}(adapters?|gpus?)\b|webgpu context provider|)"
       R"((fail\w*|unable|could not) (to )?(get|find|request|acquire) .*(adapter|\bgpu)|)"
       R"(unsupported (gpu |required )?features?|features? .*(not |un)supported|)"
       R"(adapter (is|was) (null|not found)|required limit|requested max\w+ exceeds|)"
       R"(ERROR_(INCOMPATIBLE_DRIVER|FEATURE_NOT_PRESENT)|DXGI_ERROR_UNSUPPORTED)"},
      {cause::kGpuDeviceLost,
       R"(device[\W_]*(is |was |has been )?(lost|removed|hung|reset)|lost (the )?(gpu )?device|)"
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
       R"(STATUS_(ACCESS_VIOLATION|BREAKPOINT)|browsing context has been discarded)"},
      {cause::kBrowserFailed,
       R"(no webassembly compiler|no native wasm support|code generation disallowed|)"
       R"((webassembly\S*|SharedArrayBuffer) (is )?)"
       R"((not (defined|supported|available|a constructor)|undefined|disabled)|)"
       R"(find variable: (webassembly|SharedArrayBuffer)|simd (is )?(un|not )(supported|enabled)|)"
       R"(fail\w* to (launch|start) .*(browser|chrom|firefox|safari)|)"
       R"((browser|safari) (launch failed|session lost)|)"
       R"(browserType\.launch|session not created|could not create a session|DevToolsActivePort|)"
       R"(browser (has )?(been )?(closed|disconnected|exited|crashed)|chrome not reachable)"},
      {cause::kDownload,
       R"(download\w* (has )?(fail|error|timed|abort|stall)|fail\w* to (fetch|download)|)"
       R"(fetch(ing)? .*fail|network ?error|net::ERR_|NS_(ERROR_NET|BINDING)|NSURLError|)"
       R"(^(\w*Error: )?load failed|network connection was lost|connection appears to be offline|)"
       R"(\b(http|status)( error| status| code| of)*\W+[45]\d\d\b|bad gateway|gateway time|)"
       R"(\b404 not found|service unavailable|too many requests|error in (body|input) stream|)"
       R"(could not locate file|unauthorized access to file|)"
       R"(\bE(CONN(RESET|REFUSED)|NOTFOUND|AI_AGAIN|TIMEDOUT)\b)"},
      {cause::kBadModel,
       R"((invalid|bad) magic|unknown (model architecture|pre-tokenizer)|gguf_init|missing tensor|)"
       R"((invalid|not an?|unsupported|corrupt\w*|truncated) (valid )?(gguf|model)|wrong shape|)"
       R"(corrupted or incomplete|wrong number of tensors|key not found in model)"},
      {cause::kTimeout, R"(time[- ]?out|timed[ _]out|deadline exceeded|page became unresponsive)"},
      {cause::kWasmTrap,
       R"(RuntimeError|unreachable (code|executed)|out of bounds|signature mismatch|)"
       R"(call_indirect|indirect call|divi\w+ by zero|GGML_(ASSERT|ABORT)|\bAborted\(|)"
       R"(stack (overflow|size exceeded)|too much recursion)"},
  }};
  return kPatterns;
}

const auto& HintingPatterns() {
  static const std::array<Pattern, 5> kPatterns = {{
      {cause::kOutOfMemory, R"(memory allocation)"},
      {cause::kDownload, R"(download|fetch|\b404\b|network)"},
      {cause::kBadModel,
       R"((failed to|unable to|error) load\w* (the )?model|model load\w* failed)"},
      // The DOM's name for a request that was called off.
      {cause::kUnknown, R"(AbortError)"},
      {cause::kWasmTrap, R"(wasm|abort|unreachable)"},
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
