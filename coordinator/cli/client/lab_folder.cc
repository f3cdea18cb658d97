#include "coordinator/cli/client/lab_folder.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/client/login.h"
#include "coordinator/server/coordinator.h"
#include "proto/base/paths.h"
#include "proto/base/text.h"

namespace paddock {

LabFolder LabFolder::Choose(const std::string& data, const std::string& program) {
  const bool named = !data.empty();
  LabFolder folder = {.path = named ? std::filesystem::path(data) : DefaultDataFolder("paddock"),
                      .named = named,
                      .program = program};
  folder.remote = Login(folder.path).Exists() && !(named && folder.HoldsLab());
  return folder;
}

bool LabFolder::HoldsLab() const { return Coordinator::FindsLabIn(path); }

std::string LabFolder::Where() const {
  return remote ? Login(path).Load().address() : path.string();
}

std::string LabFolder::Command(const std::string& arguments) const {
  return named ? fmt::format("{} --data {} {}", ShellWord(program), ShellWord(path), arguments)
               : fmt::format("{} {}", ShellWord(program), arguments);
}

std::filesystem::path ShareFolder() {
  return ProgramPath().parent_path().parent_path() / "share/paddock";
}

std::string ShellWord(const std::string& word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("_-./").find(letter) != std::string::npos;
  });
  return plain ? word : ShellQuoted(word);
}

}  // namespace paddock
