#include "coordinator/cli/client/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "proto/base/error.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace paddock {
namespace {

std::vector<std::string> EnvironmentOf(const ChildOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (name != "HF_TOKEN" && !options.environment.contains(name)) entries.push_back(text);
  }
  for (const auto& [name, value] : options.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

pid_t StartChild(const ChildOptions& options) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (options.input >= 0) posix_spawn_file_actions_adddup2(&files, options.input, STDIN_FILENO);
  if (!options.log.empty()) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, options.log.c_str(),
                                     O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
  }
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, options.own_group
                                            ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP
                                            : POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> words = options.words;
  std::vector<std::string> environment = EnvironmentOf(options);
  pid_t process = 0;
  const int failure = posix_spawn(&process, words[0].c_str(), &files, &attributes,
                                  Pointers(words).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) {
    throw Error(ErrorCode::kInternal, fmt::format("can't start {}: {}", words[0],
                                                  std::generic_category().message(failure)));
  }
  return process;
}

}  // namespace paddock
