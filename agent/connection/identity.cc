#include "agent/connection/identity.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include <thread>
#include <utility>

#include "agent/base/log.h"
#include "agent/connection/refusal.h"
#include "proto/base/files.h"
#include "proto/base/json_file.h"
#include "proto/base/paths.h"
#include "proto/base/random_id.h"
#include "proto/wire/invite_token.h"
#include "proto/wire/openssl.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;

// Keeps `join` and a running agent apart. It is never held over a call to the lab.
File LockFolder(const fs::path& folder) {
  constexpr std::chrono::milliseconds kRetryDelay{10};
  constexpr int kTries = 1000;
  File lock = File::OpenToRead(folder);
  for (int tries = 0; tries < kTries; ++tries) {
    if (lock.TryLock()) return lock;
    std::this_thread::sleep_for(kRetryDelay);
  }
  throw Error(ErrorCode::kUnavailable,
              fmt::format("another process keeps {} locked", folder.string()));
}

bool IsRevokedKey(const Error& error) { return error.code() == ErrorCode::kFailedPrecondition; }

}  // namespace

Identity::Identity(fs::path data_folder, Enrol enrol)
    : folder_(std::move(data_folder)),
      key_file_(folder_ / "key.pem"),
      next_key_file_(folder_ / "next-key.pem"),
      credentials_file_(folder_ / "credentials.json"),
      enrol_(std::move(enrol)) {}

bool Identity::HasJoined() const { return fs::exists(credentials_file_); }

v1::Credentials Identity::Load() {
  const std::scoped_lock lock(mutex_);
  const File folder_lock = LockFolder(folder_);
  v1::Credentials stored = Read();
  if (!unsaved_ || unsaved_->stored_certificate != stored.certificate()) return stored;
  v1::Credentials newer = unsaved_->credentials;
  WriteOrRemember(stored.certificate(), newer);
  return newer;
}

bool Identity::Join(const v1::Invite& invite) {
  CheckRoom();
  v1::Credentials credentials;
  bool was_revoked = false;
  try {
    credentials = enrol_(invite, LoadOrMakeKey(key_file_));
  } catch (const Error& error) {
    if (!IsRevokedKey(error)) throw;
    was_revoked = true;
  }
  if (was_revoked) {
    try {
      credentials = enrol_(invite, LoadOrMakeKey(next_key_file_));
    } catch (const Error& error) {
      if (!IsRevokedKey(error)) throw;
      // An earlier join got this key enrolled but never heard so, and it was revoked too.
      fs::remove(next_key_file_);
      credentials = enrol_(invite, LoadOrMakeKey(next_key_file_));
    }
  }
  const std::scoped_lock lock(mutex_);
  const File folder_lock = LockFolder(folder_);
  Write(std::move(credentials));
  return was_revoked;
}

v1::Credentials Identity::ForLocalLab(const fs::path& lab_folder, bool refused) {
  if (!fs::exists(lab_folder / kEndpointFile)) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("no coordinator runs in {0}; start one with `paddock --data {0} serve`",
                            lab_folder.string()));
  }
  v1::Endpoint endpoint;
  ReadJsonFile(lab_folder / kEndpointFile, endpoint);
  const v1::Credentials& lab = endpoint.operator_credentials();

  std::optional<v1::Credentials> held;
  try {
    if (HasJoined()) held = Load();
  } catch (const Error& error) {
    LogWarning(fmt::format("{}; joining the lab again", error.what()));
  }
  if (held) {
    held->set_address(lab.address());
    held->set_ca_certificate(lab.ca_certificate());
    if (!refused && !FaultOf(*held)) return *held;
  }

  v1::Invite invite = DecodeToken(endpoint.agent_token());
  invite.set_address(lab.address());
  v1::Credentials credentials;
  try {
    credentials = enrol_(invite, LoadOrMakeKey(key_file_));
  } catch (const Error& error) {
    if (!IsRevokedKey(error)) throw;
    throw Error(error.code(),
                fmt::format("this computer was revoked in the lab in {}; to add it again as a new "
                            "device, delete {}",
                            lab_folder.string(), key_file_.string()));
  }
  if (held) {
    Replace(held->certificate(), credentials);
  } else {
    const std::scoped_lock lock(mutex_);
    const File folder_lock = LockFolder(folder_);
    Write(credentials);
  }
  return credentials;
}

void Identity::Replace(const std::string& old_certificate, const v1::Credentials& renewed) {
  const std::scoped_lock lock(mutex_);
  const File folder_lock = LockFolder(folder_);
  const std::string stored = Read().certificate();
  const bool has_unsaved = unsaved_ && unsaved_->stored_certificate == stored;
  if (old_certificate == (has_unsaved ? unsaved_->credentials.certificate() : stored)) {
    WriteOrRemember(stored, renewed);
  }
}

std::string Identity::LoadOrMakeKey(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  const File folder_lock = LockFolder(folder_);
  if (IsNextKeyCertified()) RenameDurably(next_key_file_, key_file_);
  if (!fs::exists(file)) {
    // A certificate is no use without its key.
    if (file == key_file_) fs::remove(credentials_file_);
    WriteFileDurably(file, ToPem(*MakeKey()));
  }
  return ReadFile(file);
}

// An invite must not be used up for credentials that can't be kept.
void Identity::CheckRoom() const {
  constexpr std::size_t kAmpleBytes = std::size_t{16} << 10;
  const fs::path trial = folder_ / ("." + RandomId());
  WriteFileDurably(trial, std::string(kAmpleBytes, ' '));
  fs::remove(trial);
}

v1::Credentials Identity::Read() const {
  v1::Credentials credentials;
  ReadJsonFile(credentials_file_, credentials);
  credentials.set_private_key(ReadFile(IsNextKeyCertified() ? next_key_file_ : key_file_));
  return credentials;
}

// True only between the two steps of Write(), and so after a crash there.
bool Identity::IsNextKeyCertified() const {
  if (!fs::exists(next_key_file_)) return false;
  try {
    v1::Credentials stored;
    ReadJsonFile(credentials_file_, stored);
    const bool matches = X509_check_private_key(CertificateFromPem(stored.certificate()).get(),
                                                KeyFromPem(ReadFile(next_key_file_)).get()) == 1;
    ERR_clear_error();
    return matches;
  } catch (const Error&) {
    return false;
  }
}

void Identity::Write(v1::Credentials credentials) {
  credentials.clear_private_key();
  WriteJsonFile(credentials_file_, credentials);
  if (IsNextKeyCertified()) RenameDurably(next_key_file_, key_file_);
  unsaved_.reset();
}

void Identity::WriteOrRemember(const std::string& stored_certificate, v1::Credentials credentials) {
  try {
    Write(credentials);
  } catch (const std::exception& error) {
    if (!unsaved_) {
      LogWarning(fmt::format("the new certificate is only in memory for now: {}", error.what()));
    }
    unsaved_ = {.stored_certificate = stored_certificate, .credentials = std::move(credentials)};
  }
}

}  // namespace paddock::agent
