#include "coordinator/models/chat/renderer/chat_template.h"

#include <ctime>
#include <set>
#include <stdexcept>
#include <utility>

#include "jinja/caps.h"
#include "jinja/lexer.h"
#include "jinja/parser.h"
#include "json.h"

namespace paddock {
namespace {

// llama.cpp takes this name in place of a template.
constexpr const char* kChatMlName = "chatml";
constexpr const char* kChatMl =
    R"({% for it in messages %}{{ '<|im_start|>' + it.role + '\n' + it.content + '<|im_end|>\n' }})"
    R"({% endfor %}{{ '<|im_start|>assistant\n' }})";

// The start of 26 July 2024 in UTC. That day is Llama 3's default.
constexpr std::time_t kFixedDate = 1'721'952'000;

// TranslateGemma insists on being told both languages.
bool Translates(const std::string& source) {
  return source.find("[source_lang_code]") != std::string::npos;
}

common_json PartsOf(const std::string& message, const std::string& source) {
  common_json part = {{"type", "text"}, {"text", message}};
  // This is llama.cpp's default.
  if (Translates(source)) {
    for (const char* key : {"source_lang_code", "target_lang_code"}) part[key] = "en-GB";
  }
  return common_json::array({part});
}

}  // namespace

ChatTemplate::ChatTemplate(const std::string& source, std::string bos_token, std::string eos_token)
    : bos_token_(std::move(bos_token)), eos_token_(std::move(eos_token)) {
  const jinja::lexer_result tokens =
      jinja::lexer().tokenize(source == kChatMlName ? kChatMl : source);
  source_ = tokens.source;
  program_ = jinja::parse_from_tokens(tokens);
  const jinja::caps caps = jinja::caps_get(program_);
  takes_parts_ =
      (caps.supports_typed_content && !caps.supports_string_content) || Translates(source_);
}

void ChatTemplate::RequireWhole(const Chat& chat) const {
  std::set<std::string> roles;
  for (const Turn& turn : chat) roles.insert(turn.role);
  for (const std::string& role : roles) {
    const auto saying = [&](const char* words) {
      Chat other;
      for (const Turn& turn : chat) other.push_back({turn.role, turn.role == role ? words : "Yes"});
      return Apply(other);
    };
    if (saying("One question") != saying("Another")) continue;
    throw std::runtime_error(chat.size() == 1 ? "it drops the message"
                                              : "it drops the " + role + "'s message");
  }
}

std::string ChatTemplate::Apply(const Chat& chat) const {
  common_json messages = common_json::array();
  for (const auto& [role, content] : chat) {
    const common_json turn = {
        {"role", role},
        {"content", takes_parts_ ? PartsOf(content, source_) : common_json(content)}};
    messages.push_back(turn);
  }
  // Whether the model is to think is left to its template's own default.
  const common_json variables = {{"messages", messages},         {"add_generation_prompt", true},
                                 {"bos_token", bos_token_},      {"eos_token", eos_token_},
                                 {"date_string", "26 Jul 2024"}, {"datetime", "Jul 26 2024"}};
  jinja::context context(source_);
  context.current_time = kFixedDate;
  jinja::global_from_json(context, variables, /*mark_input=*/false);
  const jinja::value parts = jinja::runtime(context).execute(program_);
  return jinja::runtime::gather_string_parts(parts)->as_string().str();
}

}  // namespace paddock
