#include "agent/link/spool.h"

#include <fmt/core.h>

#include <utility>

#include "agent/log.h"
#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/files.h"

namespace paddock::agent {

namespace fs = std::filesystem;

Spool::Spool(fs::path folder) : folder_(std::move(folder)) { MakePrivateFolder(folder_); }

std::vector<std::string> Spool::AttemptIds() const {
  std::vector<std::string> ids;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string id = entry.path().stem();
    if (IsHex(id, 32) && entry.path() == PathOf(id)) ids.push_back(id);
  }
  return ids;
}

void Spool::Add(const v1::Report& report) {
  WriteFileDurably(PathOf(report.attempt_id()), report.SerializeAsString());
}

std::optional<v1::Report> Spool::Read(const std::string& attempt_id) {
  std::string fault = "it is damaged";
  try {
    v1::Report report;
    if (report.ParseFromString(ReadFile(PathOf(attempt_id))) && report.attempt_id() == attempt_id) {
      return report;
    }
  } catch (const Error& error) {
    fault = error.what();
  }
  LogWarning(fmt::format("can't send a spooled report: {}; it is kept as {}", fault,
                         SetAside(attempt_id).string()));
  return std::nullopt;
}

void Spool::Remove(const std::string& attempt_id) {
  std::error_code ignored;
  fs::remove(PathOf(attempt_id), ignored);
}

fs::path Spool::SetAside(const std::string& attempt_id) {
  const fs::path path = PathOf(attempt_id);
  const fs::path aside = fs::path(path).replace_extension(".refused");
  std::error_code error;
  fs::rename(path, aside, error);
  return error ? path : aside;
}

fs::path Spool::PathOf(const std::string& attempt_id) const {
  if (!IsHex(attempt_id, 32)) {
    throw Error(ErrorCode::kInvalidArgument, "an attempt's id is 32 lower-case hex digits");
  }
  return folder_ / (attempt_id + ".report");
}

}  // namespace paddock::agent
