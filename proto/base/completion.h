// What can come next on a command line. The scripts in deploy/completion/ ask the program itself,
// so they know every command. It is inline because CLI11 is too slow to compile once more.
#pragma once

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

// Its arguments are the words after the program's name, of which the last is being typed.
inline constexpr std::string_view kCompleteCommand = "__complete";

class Completion {
 public:
  explicit Completion(const CLI::App& program) : commands_{&program} {}

  // A line that says "files", "folders" or "words", and then a line for each word, with a tab and
  // its description. After `--option=`, the words are its values.
  std::string Of(std::span<char*> words) {
    for (const char* word : words.first(words.size() - 1)) Pass(word);
    std::string typed = words.back();
    if (const std::size_t equals = typed.find('=');
        typed.starts_with("--") && equals != std::string::npos) {
      Pass(typed.substr(0, equals));
      typed.erase(0, equals + 1);
    }
    if (awaited_ != nullptr) return Values(*awaited_, typed);
    if (typed.starts_with('-')) return Options(typed);
    if (const CLI::Option* argument = NextArgument()) return Values(*argument, typed);
    std::string text = kWords;
    for (const CLI::App* command : commands_.back()->get_subcommands({})) {
      text += Offer(command->get_name(), command->get_description(), typed);
    }
    return text;
  }

 private:
  static constexpr const char* kWords = "words\n";

  static std::string Offer(const std::string& word, const std::string& about,
                           const std::string& typed) {
    return word.starts_with(typed) ? fmt::format("{}\t{}\n", word, about) : "";
  }

  // It goes by what the help calls the value: FILE, DIR, or WORD:{one,other}.
  static std::string Values(const CLI::Option& option, const std::string& typed) {
    const std::string kind = option.get_type_name();
    for (const std::string& name : {kind, option.get_name()}) {
      if (name == "FILE") return "files\n";
      if (name == "DIR") return "folders\n";
    }
    std::string text = kWords;
    const std::vector<std::string> parts = absl::StrSplit(kind, absl::ByAnyChar("{,}"));
    for (std::size_t part = 1; part + 1 < parts.size(); ++part) {
      text += Offer(parts[part], "", typed);
    }
    return text;
  }

  // A command also takes the options of those outside it.
  [[nodiscard]] const CLI::Option* Find(const std::string& name) const {
    for (std::size_t depth = commands_.size(); depth-- > 0;) {
      if (const CLI::Option* option = commands_[depth]->get_option_no_throw(name)) return option;
    }
    return nullptr;
  }

  [[nodiscard]] std::string Options(const std::string& typed) const {
    std::string text = kWords;
    for (const CLI::App* command : commands_) {
      for (const CLI::Option* option : command->get_options()) {
        const std::string name = option->get_name();
        if (Find(name) == option) text += Offer(name, option->get_description(), typed);
      }
    }
    return text;
  }

  [[nodiscard]] const CLI::Option* NextArgument() const {
    const std::vector<const CLI::Option*> arguments = commands_.back()->get_options(
        [](const CLI::Option* option) { return option->get_positional(); });
    if (arguments_given_ < arguments.size()) return arguments[arguments_given_];
    const bool repeats = !arguments.empty() && arguments.back()->get_items_expected_max() > 1;
    return repeats ? arguments.back() : nullptr;
  }

  void Pass(const std::string& word) {
    if (awaited_ != nullptr) {
      awaited_ = nullptr;
    } else if (word.starts_with('-')) {
      const CLI::Option* option = Find(word);
      if (option != nullptr && option->get_items_expected_max() > 0) awaited_ = option;
    } else {
      const std::vector<const CLI::App*> inner = commands_.back()->get_subcommands({});
      const auto named = std::ranges::find(inner, word, &CLI::App::get_name);
      if (named != inner.end()) {
        commands_.push_back(*named);
      } else {
        ++arguments_given_;
      }
    }
  }

  // The program, and the commands named so far.
  std::vector<const CLI::App*> commands_;
  // The option whose value comes next.
  const CLI::Option* awaited_ = nullptr;
  std::size_t arguments_given_ = 0;
};

// False, with nothing printed, for any command line but a shell's question.
inline bool AnswerCompletion(const CLI::App& program, int argc, char** argv) {
  if (argc < 3 || argv[1] != kCompleteCommand) return false;
  fmt::print("{}", Completion(program).Of(std::span(argv, argc).subspan(2)));
  return true;
}

}  // namespace paddock
