#include "native/chat_template.h"

#include <ctime>
#include <exception>

#include "jinja/lexer.h"
#include "jinja/parser.h"
#include "jinja/runtime.h"
#include "json.h"

namespace paddock::native {
namespace {

// The start of 26 July 2024. Templates format it in the local time zone.
std::time_t FixedDate() {
  std::tm date{};
  date.tm_year = 2024 - 1900;
  date.tm_mon = 6;
  date.tm_mday = 26;
  date.tm_isdst = -1;
  return std::mktime(&date);
}

}  // namespace

std::string ApplyChatTemplate(const engine::Model& model, const std::string& message) {
  const std::string source = model.ChatTemplate();
  if (source.empty()) return message;
  try {
    const jinja::lexer_result tokens = jinja::lexer().tokenize(source);
    const jinja::program program = jinja::parse_from_tokens(tokens);
    const common_json turn = {{"role", "user"}, {"content", message}};
    common_json messages = common_json::array();
    messages.push_back(turn);
    const common_json variables = {
        {"messages", messages},
        {"add_generation_prompt", true},
        {"bos_token", model.SpecialTokenText(llama_vocab_bos(model.vocab()))},
        {"eos_token", model.SpecialTokenText(llama_vocab_eos(model.vocab()))}};

    jinja::context context(tokens.source);
    context.current_time = FixedDate();
    jinja::global_from_json(context, variables, /*mark_input=*/false);
    const jinja::value parts = jinja::runtime(context).execute(program);
    return jinja::runtime::gather_string_parts(parts)->as_string().str();
  } catch (const std::exception& error) {
    throw engine::LoadError(std::string("the model's chat template failed (") + error.what() +
                            "); a prompt_tokens workload needs none");
  }
}

}  // namespace paddock::native
