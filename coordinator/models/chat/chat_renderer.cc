#include "coordinator/models/chat/chat_renderer.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "proto/base/descriptor.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

namespace asio = boost::asio;
using nlohmann::json;
using Socket = asio::local::stream_protocol::socket;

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

// The socket is its input and output. It gets no environment, and so no token or locale.
pid_t StartRenderer(int socket) {
  std::string program = ProgramPath().parent_path().parent_path() / "lib/paddock/render-chat";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<char*, 2> words = {program.data(), nullptr};
  pid_t process = 0;
  const int failure = posix_spawn(&process, words[0], &files, nullptr, words.data(), &words[1]);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) ThrowSystemError("start " + program, failure);
  return process;
}

// It limits itself, and so always ends.
std::string AskRenderer(const std::string& request) {
  asio::io_context context;
  Socket ours(context);
  Socket theirs(context);
  asio::local::connect_pair(ours, theirs);
  for (Socket* end : {&ours, &theirs}) fcntl(end->native_handle(), F_SETFD, FD_CLOEXEC);
  const pid_t process = StartRenderer(theirs.native_handle());
  theirs.close();

  // Its status tells of any failure.
  boost::system::error_code ignored;
  std::string answer;
  asio::write(ours, asio::buffer(request), ignored);
  shutdown(ours.native_handle(), SHUT_WR);
  asio::read(ours, asio::dynamic_buffer(answer), ignored);
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }

  if (status == 0) return answer;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const bool stopped =
      signal == SIGHUP || signal == SIGINT || signal == SIGKILL || signal == SIGTERM;
  if (stopped || (WIFEXITED(status) && WEXITSTATUS(status) == kLoaderFailed)) {
    throw Error(ErrorCode::kInternal,
                "render-chat, which applies chat templates, was stopped or could not be loaded");
  }
  throw TemplateError(signal == SIGXCPU ? "it takes too much time"
                                        : "it crashes llama.cpp's Jinja");
}

}  // namespace

std::vector<std::string> RenderChats(const ChatFormat& format,
                                     const std::vector<std::string>& messages) {
  if (format.source.empty()) return messages;
  if (format.source.size() > kMaxTemplateBytes) throw TemplateError("it is over 1 MiB long");
  const json request = {{"template", format.source},
                        {"bos_token", format.bos_token},
                        {"eos_token", format.eos_token},
                        {"messages", messages}};
  const json answer =
      json::parse(AskRenderer(request.dump(-1, ' ', false, json::error_handler_t::replace)));
  if (answer.contains("error")) throw TemplateError(ShortReason(answer.at("error")));
  return answer.at("prompts");
}

}  // namespace paddock
