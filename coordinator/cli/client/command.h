// How a command describes itself. Only command_line.cc includes CLI11, which is slow to compile.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "coordinator/cli/client/lab_folder.h"
#include "coordinator/cli/views/listing.h"
#include "proto/base/output_format.h"

namespace paddock {

struct Parameter {
  // --option, or ARGUMENT.
  std::string name;
  std::string about;
  // What the help calls an option's value. An option with neither this nor choices is a flag.
  std::string value;
  std::vector<std::string> choices;
  // Its value where it is left out.
  std::string usual;
  bool required = false;
  bool repeats = false;
  // Earlier parameters that can't be given with this one.
  std::vector<std::string> excludes;
  // Another name for an option, such as -p.
  std::string letter;
  // It picks or orders the command's own rows, so no command inside that one may be given it.
  bool of_listing = false;
};

Parameter FormatOption(const std::string& usual = "table");
Parameter CampaignArgument();
Parameter ReasonOption();
Parameter SetOption();
Parameter ThresholdOption();
Parameter MetricOption();
Parameter RegimeOption();
Parameter DetachOption();

// One call of a command. The getters take a parameter's name, and throw kInvalidArgument for a
// value of the wrong kind.
class Invocation {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;

  Invocation(LabFolder folder, Values values);

  [[nodiscard]] const LabFolder& folder() const { return folder_; }
  [[nodiscard]] Format format() const;
  [[nodiscard]] bool Takes(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] bool Has(const std::string& name) const { return !values_.at(name).empty(); }
  // These two are empty where it was left out.
  [[nodiscard]] std::string Text(const std::string& name) const;
  [[nodiscard]] std::filesystem::path Path(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> Texts(const std::string& name) const;
  // Those, split at their commas.
  [[nodiscard]] std::vector<std::string> Items(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& Paths(const std::string& name) const;
  [[nodiscard]] std::int32_t Number(const std::string& name, std::int32_t least,
                                    std::int32_t most) const;
  [[nodiscard]] std::chrono::seconds Time(const std::string& name, std::chrono::seconds least,
                                          std::chrono::days most) const;
  // Given as a percentage.
  [[nodiscard]] double Fraction(const std::string& name) const;

 private:
  LabFolder folder_;
  Values values_;
};

// Thrown by a command that has said all there is to say, and must not exit 0.
struct ExitStatus {
  int status;
};

struct Command {
  std::string name;
  std::string about;
  std::vector<Parameter> parameters;
  // Throws its failure.
  void (*run)(const Invocation&) = nullptr;
  std::vector<Command> subcommands;
  // Whole command lines for --help, from "paddock" on, quoted as for a shell. Each must parse.
  std::vector<std::string> examples;
};

}  // namespace paddock
