#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iostream>
#include <map>
#include <span>

#include "coordinator/cli/commands.h"
#include "coordinator/cli/interrupt.h"
#include "coordinator/cli/terminal.h"
#include "proto/common/channel.h"
#include "proto/common/error.h"

namespace paddock {
namespace {

struct Arguments {
  std::string data;
  std::string file;
  std::string campaign;
  std::string attempt;
  std::string format;
  std::string listen = "127.0.0.1:7447";
  std::string advertise;
  bool detach = false;
  std::vector<std::string> imports;
  CompareOptions compare;
  EngineOptions engine;
};

Format FormatOr(const std::string& name, Format usual) {
  const std::map<std::string, Format> formats = {{"", usual},
                                                 {"table", Format::kTable},
                                                 {"json", Format::kJson},
                                                 {"jsonl", Format::kJsonLines},
                                                 {"csv", Format::kCsv},
                                                 {"md", Format::kMarkdown}};
  return formats.at(name);
}

CLI::App* AddListing(CLI::App& app, const char* name, const char* about, Arguments& arguments) {
  CLI::App* command = app.add_subcommand(name, about);
  command->add_option("--format", arguments.format, "How to print the rows")
      ->transform(CLI::IsMember({"table", "json", "jsonl", "csv", "md"}, CLI::ignore_case));
  return command;
}

constexpr const char* kCampaign = "An id, a name, or NAME~1 for the one before (default: newest)";

void DescribeCompare(CLI::App& app, Arguments& arguments) {
  CLI::App* compare = AddListing(app, "compare", "Compare each arm with a baseline", arguments);
  CompareOptions& options = arguments.compare;
  compare->add_option("CAMPAIGN", options.campaign, kCampaign);
  compare->add_option("--baseline", options.baseline,
                      "An arm, or KEY=VALUE to pair the arms that otherwise match");
  compare->add_option("--against", options.against, "Take the baselines from another campaign")
      ->type_name("CAMPAIGN");
  compare->add_flag("--check", options.check,
                    "Exit 3 on a regression, and 1 if nothing was compared");
  compare->add_option("--threshold", options.threshold, "How much slower is a regression (5%)");
}

void DescribeEngines(CLI::App& app, Arguments& arguments) {
  CLI::App* build = AddListing(app, "engines", "List engines, or build one", arguments)
                        ->add_subcommand("build", "Build a llama.cpp checkout, and upload it");
  build->add_option("NAME", arguments.engine.name, "What campaigns call it")->required();
  build->add_option("--src", arguments.engine.source, "The checkout")->type_name("DIR")->required();
  build->add_option("--variant", arguments.engine.variants, "Build only this variant")
      ->allow_extra_args(false)
      ->transform(CLI::IsMember({"jspi", "asyncify"}, CLI::ignore_case));
}

void Describe(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  app.add_option("--data", arguments.data, "The lab's folder (default: ~/.local/share/paddock)")
      ->type_name("DIR");
  app.fallthrough();
  app.require_subcommand(0, 1);

  CLI::App* run = AddListing(app, "run", "Run a campaign, and print its table", arguments);
  CLI::Option* file =
      run->add_option("FILE", arguments.file, "A campaign file (default: the demo)");
  run->add_option("--resume", arguments.campaign, "Go on with a campaign, or watch it again")
      ->type_name("CAMPAIGN")
      ->excludes(file);
  run->add_flag("--detach", arguments.detach, "Leave it to `paddock serve`, and print its id");

  AddListing(app, "plan", "Check a campaign file, and show what it would do", arguments)
      ->add_option("FILE", arguments.file, "A campaign file")
      ->required();
  AddListing(app, "results", "Print a campaign's table", arguments)
      ->add_option("CAMPAIGN", arguments.campaign, kCampaign);
  AddListing(app, "runs", "Print every run, failed attempt and job not run", arguments)
      ->add_option("CAMPAIGN", arguments.campaign, kCampaign);
  AddListing(app, "failures", "Print a campaign's failures by cause, with evidence", arguments)
      ->add_option("CAMPAIGN", arguments.campaign, kCampaign);
  DescribeCompare(app, arguments);
  DescribeEngines(app, arguments);
  app.add_subcommand("import", "Add files of run records to the lab, all or none")
      ->add_option("FILE", arguments.imports, "JSON Lines, or a JSON array")
      ->required();
  app.add_subcommand("attempt", "Print an attempt's raw report")
      ->add_option("ID", arguments.attempt, "An attempt_id from `paddock runs`")
      ->required();
  AddListing(app, "campaigns", "List the lab's campaigns", arguments);
  AddListing(app, "devices", "List the lab's devices", arguments);

  CLI::App* serve = app.add_subcommand("serve", "Run the coordinator until stopped");
  serve->add_option("--listen", arguments.listen, "Where to listen")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  serve->add_option("--advertise", arguments.advertise, "The host that invites name")
      ->type_name("HOST");
  app.add_subcommand("invite", "Print the line that adds a computer to the lab")
      ->add_option("--format", arguments.format, "json gives the token alone")
      ->transform(CLI::IsMember({"table", "json"}, CLI::ignore_case));

  app.footer(
      "Examples:\n"
      "  paddock run                       run the demo on this computer\n"
      "  paddock plan quants.toml          check a campaign file\n"
      "  paddock run quants.toml\n"
      "  paddock results quants --format csv\n"
      "  paddock compare quants --baseline backend=cpu");
}

int Execute(const CLI::App& chosen, const LabFolder& folder, Arguments& arguments) {
  const std::string& command = chosen.get_name();
  const Format format =
      FormatOr(arguments.format, command == "runs" ? Format::kJsonLines : Format::kTable);
  if (command == "run") {
    return Run(folder, {.file = arguments.file,
                        .resume = arguments.campaign,
                        .detach = arguments.detach,
                        .format = format});
  }
  if (command == "compare") {
    arguments.compare.format = format;
    return Compare(folder, arguments.compare);
  }
  if (command == "engines" && chosen.got_subcommand("build")) {
    BuildEngine(folder, arguments.engine);
  } else if (command == "engines") {
    PrintEngines(folder, format);
  }
  if (command == "import") ImportRuns(folder, arguments.imports);
  if (command == "failures") PrintFailures(folder, arguments.campaign, format);
  if (command == "plan") Plan(folder, arguments.file, format);
  if (command == "results") PrintResults(folder, arguments.campaign, format);
  if (command == "runs") PrintRuns(folder, arguments.campaign, format);
  if (command == "attempt") PrintAttempt(folder, arguments.attempt);
  if (command == "campaigns") PrintCampaigns(folder, format);
  if (command == "devices") PrintDevices(folder, format);
  if (command == "serve") Serve(folder, arguments.listen, arguments.advertise);
  if (command == "invite") PrintInvite(folder, format);
  return 0;
}

int Main(int argc, char** argv) {
  // It is most often a shell variable that is not set, and must not mean the default.
  if (std::ranges::any_of(std::span(argv, argc), &std::string_view::empty,
                          [](const char* word) { return std::string_view(word); })) {
    throw Error(ErrorCode::kInvalidArgument,
                "an argument is empty; give it a value, or leave it out");
  }
  CLI::App app("Paddock measures LLM inference in browsers, fairly.", "paddock");
  Arguments arguments;
  Describe(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorCode::kInvalidArgument, std::string(error.what()) + "; see `paddock --help`");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 2;
  }
  const bool named = !arguments.data.empty();
  const LabFolder folder = {
      .path = named ? std::filesystem::path(arguments.data) : DefaultDataFolder("paddock"),
      .named = named,
      .program = argv[0]};
  return Execute(*app.get_subcommands().front(), folder, arguments);
}

}  // namespace
}  // namespace paddock

int main(int argc, char** argv) {
  // A lab holds keys, and results that are not yet public.
  umask(S_IRWXG | S_IRWXO);
  paddock::QuietenGrpc();
  paddock::HandleInterrupts();
  try {
    return paddock::Main(argc, argv);
  } catch (const paddock::Error& error) {
    paddock::Say(std::string("paddock: ") + error.what());
    return error.exit_status();
  } catch (const std::exception& error) {
    paddock::Say(std::string("paddock: ") + error.what());
    return 1;
  }
}
