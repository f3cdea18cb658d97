#pragma once

#include <filesystem>
#include <string>

namespace paddock {

// The lab that a command is about: the one in a data folder, or the one that its login is to.
struct LabFolder {
  // `data` is what --data gave, or empty.
  static LabFolder Choose(const std::string& data, const std::string& program);

  std::filesystem::path path;
  // Whether --data named it.
  bool named = false;
  // Whether the lab is the one that `paddock login` joined.
  bool remote = false;
  // How the user called this program.
  std::string program;

  [[nodiscard]] bool HoldsLab() const;
  // The lab's folder, or the address of a remote one.
  [[nodiscard]] std::string Where() const;
  // A command line for this lab, such as `paddock --data 'my lab' results`.
  [[nodiscard]] std::string Command(const std::string& arguments) const;
};

// What was built beside this program: the harness and the engine.
std::filesystem::path ShareFolder();

// A word that a shell reads back as it is.
std::string ShellWord(const std::string& word);

}  // namespace paddock
