// The subcommands of `paddock`. Each throws its failure.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "coordinator/cli/lab_session.h"
#include "coordinator/cli/listing.h"

namespace paddock {

struct RunOptions {
  // Empty for the demo.
  std::filesystem::path file;
  // A campaign to go on with, in place of a file.
  std::string resume;
  bool detach = false;
  Format format = Format::kTable;
};

struct CompareOptions {
  std::string campaign;
  std::string baseline;
  std::string against;
  // Such as "5%".
  std::string threshold;
  bool check = false;
  Format format = Format::kTable;
};

struct EngineOptions {
  std::string name;
  std::string source;
  // Empty for both.
  std::vector<std::string> variants;
};

// These two return the exit status.
int Run(const LabFolder& folder, const RunOptions& options);
int Compare(const LabFolder& folder, const CompareOptions& options);

void BuildEngine(const LabFolder& folder, const EngineOptions& options);
void ImportRuns(const LabFolder& folder, const std::vector<std::string>& paths);
void Plan(const LabFolder& folder, const std::filesystem::path& file, Format format);
void Serve(const LabFolder& folder, const std::string& listen, const std::string& advertise);

// An empty `campaign` is the newest.
void PrintResults(const LabFolder& folder, const std::string& campaign, Format format);
void PrintRuns(const LabFolder& folder, const std::string& campaign, Format format);
void PrintFailures(const LabFolder& folder, const std::string& campaign, Format format);
void PrintAttempt(const LabFolder& folder, const std::string& attempt_id);
void PrintCampaigns(const LabFolder& folder, Format format);
void PrintDevices(const LabFolder& folder, Format format);
void PrintEngines(const LabFolder& folder, Format format);
void PrintInvite(const LabFolder& folder, Format format);

// Shared by the commands.

// A lab that is empty or not there has an empty listing, but a campaign that is named must be
// there.
void WithCampaign(const LabFolder& folder, const std::string& campaign,
                  const std::function<void(const LabClient&)>& read);
void PrintResultRows(const std::vector<v1::ResultRow>& rows, Format format);
std::string Summary(const v1::Plan& plan);
void SayModelProblems(const v1::Plan& plan);

}  // namespace paddock
