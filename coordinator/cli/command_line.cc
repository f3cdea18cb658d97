#include "coordinator/cli/command_line.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <span>

#include "proto/base/completion.h"
#include "proto/base/error.h"
#include "proto/base/spelling.h"

namespace paddock {
namespace {

constexpr const char* kExamples =
    "Examples:\n"
    "  paddock run                       # run the demo on this computer\n"
    "  paddock bench model.gguf          # a quick look at one model\n"
    "  paddock plan quants.toml          # check a campaign file\n"
    "  paddock run quants.toml\n"
    "  paddock results quants --format csv\n"
    "  paddock compare quants --baseline backend=cpu\n"
    "  paddock devices drain rack1-03 --reason 'new fan'";

// Such as llama-bench's -ngl. CLI11 would read it as -n, with a value.
bool HasLongLetter(const Parameter& parameter) { return parameter.letter.size() > 2; }

// In the order that CLI11 takes them, which is backwards.
std::vector<std::string> WordsWithLongNames(const std::vector<Command>& commands,
                                            std::span<char*> arguments) {
  std::vector<std::string> words(arguments.rbegin(), arguments.rend());
  for (const Command& command : commands) {
    if (std::ranges::count(words, command.name) == 0) continue;
    for (const Parameter& parameter : command.parameters) {
      if (HasLongLetter(parameter)) std::ranges::replace(words, parameter.letter, parameter.name);
    }
  }
  return words;
}

void Describe(const Parameter& parameter, CLI::App& app) {
  const bool is_option = parameter.name.starts_with('-');
  const bool has_letter = !parameter.letter.empty() && !HasLongLetter(parameter);
  const std::string names = has_letter ? parameter.letter + "," + parameter.name : parameter.name;
  const std::string about =
      parameter.about + (HasLongLetter(parameter) ? ". Also " + parameter.letter : "");
  CLI::Option* option = is_option && parameter.value.empty() && parameter.choices.empty()
                            ? app.add_flag(names, about)
                            : app.add_option(names, CLI::callback_t(), about);
  option->type_name(parameter.value)->default_str(parameter.usual)->required(parameter.required);
  if (parameter.repeats) option->expected(1, -1)->take_all()->allow_extra_args(!is_option);
  if (!parameter.choices.empty()) {
    option->type_name("WORD")->transform(CLI::IsMember(parameter.choices, CLI::ignore_case));
  }
  for (const std::string& other : parameter.excludes) option->excludes(other);
}

void Describe(const std::vector<Command>& commands, CLI::App& parent) {
  for (const Command& command : commands) {
    CLI::App& app = *parent.add_subcommand(command.name, command.about);
    for (const Parameter& parameter : command.parameters) Describe(parameter, app);
    Describe(command.subcommands, app);
    // Set last, or the commands inside would inherit it.
    if (!command.examples.empty()) {
      app.footer("Examples:\n  " + absl::StrJoin(command.examples, "\n  "));
    }
  }
}

// Gives the innermost command that was named. It also takes the options given to those outside it.
const Command* Chosen(const std::vector<Command>& commands, const CLI::App& parent,
                      Invocation::Values& values) {
  if (parent.get_subcommands().empty()) return nullptr;
  const CLI::App& app = *parent.get_subcommands().front();
  const Command& command = *std::ranges::find(commands, app.get_name(), &Command::name);
  for (const Parameter& parameter : command.parameters) {
    std::vector<std::string>& value = values[parameter.name];
    if (const CLI::Option& option = *app.get_option(parameter.name); !option.empty()) {
      value = option.results();
    }
    if (value.empty() && !parameter.usual.empty()) value.push_back(parameter.usual);
  }
  const Command* inner = Chosen(command.subcommands, app, values);
  for (const Parameter& parameter : command.parameters) {
    // `devices drain '*' --class X` would otherwise drain them all.
    if (inner == nullptr || !parameter.of_listing || app.get_option(parameter.name)->empty())
      continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} is for `paddock {}` alone, and `{}` doesn't take it",
                            parameter.name, command.name, inner->name));
  }
  return inner != nullptr ? inner : &command;
}

// For a line that could not be parsed. It names the innermost command that was reached.
std::string AdviceFor(const CLI::App& app, const std::string& path, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    const CLI::App& inner = *app.get_subcommands().front();
    return AdviceFor(inner, path + " " + inner.get_name(), error);
  }
  const CLI::App* root = &app;
  while (root->get_parent() != nullptr) root = root->get_parent();
  const std::vector<std::string> surplus = root->remaining(/*recurse=*/true);
  Words names;
  for (const CLI::App* inner : app.get_subcommands(nullptr)) names.emplace_back(inner->get_name());
  if (names.empty() || surplus.empty() || surplus.front().starts_with('-')) {
    return fmt::format("{}; see `{} --help`", error.what(), path);
  }
  return fmt::format("`{}` has no command \"{}\"; {}", path, surplus.front(),
                     SuggestSpelling(surplus.front(), names));
}

}  // namespace

void RunCommandLine(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("Paddock measures LLM inference in browsers, fairly.", "paddock");
  app.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  std::string data;
  app.add_option("--data", data,
                 "The lab's folder (default: the lab that you are logged in to, or else "
                 "~/.local/share/paddock)")
      ->type_name("DIR");
  app.fallthrough();
  app.require_subcommand(0, 1);
  Describe(commands, app);
  app.footer(kExamples);
  if (AnswerCompletion(app, argc, argv)) return;
  // It is most often a shell variable that is not set, and must not mean the default.
  if (std::ranges::any_of(std::span(argv, argc), &std::string_view::empty,
                          [](const char* word) { return std::string_view(word); })) {
    throw Error(ErrorCode::kInvalidArgument,
                "an argument is empty; give it a value, or leave it out");
  }
  try {
    app.parse(WordsWithLongNames(commands, std::span(argv, argc).subspan(1)));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorCode::kInvalidArgument, AdviceFor(app, "paddock", error));
  }
  Invocation::Values values;
  const Command* command = Chosen(commands, app, values);
  if (command == nullptr) {
    std::cerr << app.help();
    throw Error(ErrorCode::kInvalidArgument, "name one of these commands");
  }
  command->run(Invocation(LabFolder::Choose(data, argv[0]), std::move(values)));
}

}  // namespace paddock
