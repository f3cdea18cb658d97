#include "agent/connection/spool.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "agent/base/log.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/wire/digest.h"

namespace paddock::agent {

namespace fs = std::filesystem;

// Many times the usual report.
constexpr std::size_t kReserveBytes = std::size_t{1} << 20;

Spool::Spool(fs::path folder, fs::path reserve_file)
    : folder_(std::move(folder)), reserve_file_(std::move(reserve_file)) {
  MakePrivateFolder(folder_);
  KeepReserve();
}

std::vector<std::string> Spool::AttemptIds() const {
  std::vector<std::string> ids;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string id = entry.path().stem();
    if (IsHex(id, 32) && entry.path() == PathOf(id)) ids.push_back(id);
  }
  return ids;
}

void Spool::Add(const v1::Report& report) {
  const fs::path path = PathOf(report.attempt_id());
  if (fs::exists(path)) return;
  const std::string bytes = report.SerializeAsString();
  try {
    WriteFileDurably(path, bytes);
  } catch (const std::exception&) {
    if (!fs::remove(reserve_file_)) throw;
    WriteFileDurably(path, bytes);
  }
}

std::optional<v1::Report> Spool::Read(const std::string& attempt_id) {
  std::string fault = "it is damaged";
  try {
    v1::Report report;
    if (report.ParseFromString(ReadFile(PathOf(attempt_id))) && report.attempt_id() == attempt_id) {
      return report;
    }
  } catch (const std::exception& error) {
    fault = error.what();
  }
  LogWarning(fmt::format("can't send a spooled report: {}; it is kept as {}", fault,
                         SetAside(attempt_id).string()));
  return std::nullopt;
}

void Spool::Remove(const std::string& attempt_id) {
  std::error_code ignored;
  fs::remove(PathOf(attempt_id), ignored);
  KeepReserve();
}

fs::path Spool::SetAside(const std::string& attempt_id) {
  const fs::path path = PathOf(attempt_id);
  const fs::path aside = fs::path(path).replace_extension(".refused");
  std::error_code error;
  fs::rename(path, aside, error);
  return error ? path : aside;
}

void Spool::KeepReserve() const {
  try {
    if (fs::exists(reserve_file_)) return;
    // A file system that compresses would store zeros in no room at all.
    std::string filling(kReserveBytes, '\0');
    std::ranges::generate(filling, [random = std::minstd_rand(std::random_device{}())]() mutable {
      return static_cast<char>(random());
    });
    WriteFileDurably(reserve_file_, filling);
  } catch (const std::exception& error) {
    LogWarning(fmt::format("can't set room aside for a report: {}", error.what()));
  }
}

fs::path Spool::PathOf(const std::string& attempt_id) const {
  if (!IsHex(attempt_id, 32)) {
    throw Error(ErrorCode::kInvalidArgument, "an attempt's id is 32 lower-case hex digits");
  }
  return folder_ / (attempt_id + ".report");
}

}  // namespace paddock::agent
