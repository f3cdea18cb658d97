// A thin layer over SQLite's C API. A connection is for one thread at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "proto/base/error.h"
#include "proto/base/proto_time.h"

struct sqlite3;
struct sqlite3_stmt;

namespace paddock {

// The database failed, so whatever the transaction held is in doubt.
class StoreError : public Error {
 public:
  explicit StoreError(const std::string& message, ErrorCode code = ErrorCode::kUnavailable)
      : Error(code, message) {}
};

// What was read is not what was written.
class DamageError : public StoreError {
 public:
  explicit DamageError(const std::string& fault)
      : StoreError(fault + "; `paddock restore` makes the lab again from a backup",
                   ErrorCode::kDataLoss) {}
};

// One of those two, by SQLite's result code.
[[noreturn]] void ThrowStoreError(int code, const std::string& fault);

struct Blob {
  std::string_view bytes;
};

// The rows of one query. Only one of each SQL text may be open at a time.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  // False after the last row.
  bool Next();
  [[nodiscard]] std::int64_t Integer(int column) const;
  [[nodiscard]] WallTime Time(int column) const { return WallTime(Duration(Integer(column))); }
  [[nodiscard]] bool IsNull(int column) const;
  // Text or a blob, valid until the next row.
  [[nodiscard]] std::string_view Bytes(int column) const;
  [[nodiscard]] std::string Text(int column) const { return std::string(Bytes(column)); }

  template <typename Message>
  [[nodiscard]] Message Parsed(int column) const {
    Message message;
    const std::string_view bytes = Bytes(column);
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw DamageError("the database holds a damaged " + std::string(message.GetTypeName()));
    }
    return message;
  }

 private:
  friend class Database;
  void Bind(int index, std::int64_t value);
  void Bind(int index, std::string_view text);
  void Bind(int index, Blob blob);
  void Bind(int index, WallTime time) { Bind(index, time.time_since_epoch().count()); }

  // Resets the statement for its next use.
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// As sqlite3_open_v2() takes it with SQLITE_OPEN_URI.
std::string SqliteUri(const std::filesystem::path& path, std::string_view parameters);

class Database {
 public:
  // Opens or creates the file, with a write-ahead log and every commit synced.
  explicit Database(const std::filesystem::path& path);

  // A connection that sees the database as it is now, however long it is read, and delays no
  // writer.
  static Database Snapshot(const std::filesystem::path& path);

  // The same for a file that nothing will change. It leaves the file and its folder as they are.
  static Database Frozen(const std::filesystem::path& path);

  // A new file for what need not outlast this connection. Nothing is synced.
  static Database Scratch(const std::filesystem::path& path);

  // Any number of statements, with no parameters.
  void Script(const std::string& sql);

  // `sql` is a literal: its address finds the prepared statement.
  template <typename... Values>
  Rows Query(const char* sql, const Values&... values) {
    Rows rows(Prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.Bind(++index, values), ...);
    return rows;
  }

  // Returns the number of rows changed.
  template <typename... Values>
  int Execute(const char* sql, const Values&... values) {
    Query(sql, values...).Next();
    return Changes();
  }

  [[nodiscard]] std::int64_t LastInsertId() const;
  // Does nothing outside a transaction.
  void RollBack() noexcept;
  // Moves the write-ahead log into the database, where there is room and no reader in the way, so
  // that its space can be used again.
  void TryToFreeLog() noexcept;

 private:
  Database(const std::filesystem::path& path, const char* uri_parameters);

  sqlite3_stmt* Prepare(const char* sql);
  [[nodiscard]] int Changes() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> prepared_;
};

}  // namespace paddock
