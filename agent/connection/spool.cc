#include "agent/connection/spool.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "proto/base/error.h"
#include "proto/wire/digest.h"

namespace paddock::agent {

namespace fs = std::filesystem;

Spool::Spool(const ProtocolContext& context)
    : context_(context),
      folder_(context.folder / "spool"),
      reserve_file_(context.folder / "spool-reserve") {
  context_.storage.MakeFolder(folder_);
  KeepReserve();
}

std::vector<std::string> Spool::AttemptIds() const {
  std::vector<std::string> ids;
  for (const fs::path& file : context_.storage.List(folder_)) {
    const std::string id = file.stem();
    if (IsHex(id, 32) && file == PathOf(id)) ids.push_back(id);
  }
  return ids;
}

void Spool::Add(const v1::Report& report) {
  Storage& storage = context_.storage;
  const fs::path path = PathOf(report.attempt_id());
  if (storage.Exists(path)) return;
  const std::string bytes = report.SerializeAsString();
  try {
    storage.Write(path, bytes);
  } catch (const std::exception&) {
    if (!storage.Remove(reserve_file_)) throw;
    storage.Write(path, bytes);
  }
}

std::optional<v1::Report> Spool::Read(const std::string& attempt_id) {
  std::string fault = "it is damaged";
  try {
    v1::Report report;
    if (report.ParseFromString(context_.storage.Read(PathOf(attempt_id))) &&
        report.attempt_id() == attempt_id) {
      return report;
    }
  } catch (const std::exception& error) {
    fault = error.what();
  }
  context_.warn(fmt::format("can't send a spooled report: {}; it is kept as {}", fault,
                            SetAside(attempt_id).string()));
  return std::nullopt;
}

void Spool::Remove(const std::string& attempt_id) {
  try {
    context_.storage.Remove(PathOf(attempt_id));
  } catch (const std::exception& error) {
    context_.warn(fmt::format("can't take a report out of the spool: {}", error.what()));
  }
  KeepReserve();
}

fs::path Spool::SetAside(const std::string& attempt_id) {
  fs::path path = PathOf(attempt_id);
  try {
    fs::path aside = fs::path(path).replace_extension(".refused");
    context_.storage.Rename(path, aside);
    return aside;
  } catch (const std::exception&) {
    return path;
  }
}

void Spool::KeepReserve() {
  try {
    if (context_.storage.Exists(reserve_file_)) return;
    // A file system that compresses would store zeros in no room at all.
    std::string filling(context_.reserve_bytes, '\0');
    std::ranges::generate(filling, [random = std::minstd_rand(context_.seed)]() mutable {
      return static_cast<char>(random());
    });
    context_.storage.Write(reserve_file_, filling);
  } catch (const std::exception& error) {
    context_.warn(fmt::format("can't set room aside for a report: {}", error.what()));
  }
}

fs::path Spool::PathOf(const std::string& attempt_id) const {
  if (!IsHex(attempt_id, 32)) {
    throw Error(ErrorCode::kInvalidArgument, "an attempt's id is 32 lower-case hex digits");
  }
  return folder_ / (attempt_id + ".report");
}

}  // namespace paddock::agent
