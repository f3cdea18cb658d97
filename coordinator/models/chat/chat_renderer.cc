#include "coordinator/models/chat/chat_renderer.h"

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/paths.h"
#include "proto/base/process.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

using nlohmann::json;

// The largest of llama.cpp's has 51 kB.
constexpr std::size_t kMaxTemplateBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxReasonBytes = 300;
constexpr int kLoaderFailed = 127;

// Jinja's errors quote the template around the fault, which is no help to one who didn't write it.
std::string ShortReason(const std::string& error) {
  constexpr std::string_view kLead = "\nError: ";
  const std::size_t lead = error.rfind(kLead);
  const std::string reason = error.substr(lead == std::string::npos ? 0 : lead + kLead.size());
  return Printable(ValidUtf8(reason.substr(0, std::min(reason.find('\n'), kMaxReasonBytes))));
}

// It limits itself, and so always ends. It gets no environment, and so no token or locale.
std::string AskRenderer(const std::string& request) {
  const File nowhere = File::OpenToAppend("/dev/null");
  const auto [exit, answer] =
      RunToEnd({.program = ProgramPath().parent_path().parent_path() / "lib/paddock/render-chat",
                .errors = nowhere.descriptor(),
                .own_session = true},
               request);
  if (exit.succeeded()) return answer;
  const int signal = exit.by_signal ? exit.number : 0;
  const bool stopped =
      signal == SIGHUP || signal == SIGINT || signal == SIGKILL || signal == SIGTERM;
  if (stopped || (!exit.by_signal && exit.number == kLoaderFailed)) {
    throw Error(ErrorCode::kInternal,
                "render-chat, which applies chat templates, was stopped or could not be loaded");
  }
  throw TemplateError(signal == SIGXCPU ? "it takes too much time"
                                        : "it crashes llama.cpp's Jinja");
}

json MessagesOf(const v1::Workload& chat) {
  json messages = json::array();
  for (const v1::ChatMessage& message : chat.earlier_messages()) {
    messages.push_back({{"role", message.role()}, {"content", message.content()}});
  }
  messages.push_back({{"role", "user"}, {"content", chat.prompt()}});
  return messages;
}

std::string WithoutTemplate(const v1::Workload& chat) {
  std::string text;
  for (const v1::ChatMessage& message : chat.earlier_messages()) text += message.content() + "\n\n";
  return text + chat.prompt();
}

}  // namespace

std::vector<std::string> RenderChats(const ChatFormat& format,
                                     const std::vector<v1::Workload>& chats) {
  if (format.source.empty()) {
    std::vector<std::string> texts(chats.size());
    std::ranges::transform(chats, texts.begin(), WithoutTemplate);
    return texts;
  }
  if (format.source.size() > kMaxTemplateBytes) throw TemplateError("it is over 1 MiB long");
  json request = {{"template", format.source},
                  {"bos_token", format.bos_token},
                  {"eos_token", format.eos_token},
                  {"chats", json::array()}};
  for (const v1::Workload& chat : chats) request.at("chats").push_back(MessagesOf(chat));
  const json answer =
      json::parse(AskRenderer(request.dump(-1, ' ', false, json::error_handler_t::replace)));
  if (answer.contains("error")) throw TemplateError(ShortReason(answer.at("error")));
  return answer.at("prompts");
}

}  // namespace paddock
