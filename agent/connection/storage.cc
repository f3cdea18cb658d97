#include "agent/connection/storage.h"

#include "proto/base/files.h"

namespace paddock::agent {

void DiskStorage::MakeFolder(const Path& folder) { MakePrivateFolder(folder); }

std::vector<Storage::Path> DiskStorage::List(const Path& folder) const {
  return {std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator()};
}

bool DiskStorage::Exists(const Path& file) const { return std::filesystem::exists(file); }

std::string DiskStorage::Read(const Path& file) const { return ReadFile(file); }

void DiskStorage::Write(const Path& file, std::string_view bytes) { WriteFileDurably(file, bytes); }

void DiskStorage::Rename(const Path& from, const Path& to) { std::filesystem::rename(from, to); }

bool DiskStorage::Remove(const Path& file) { return std::filesystem::remove(file); }

}  // namespace paddock::agent
