// SQLite checks its own structure, but not what a row holds. A changed byte there could read as
// another figure.
#pragma once

#include <string>
#include <string_view>

#include "coordinator/store/sqlite.h"
#include "proto/wire/digest.h"

namespace paddock::store {

inline std::string Checksum(std::string_view bytes) { return Sha256Hex(bytes).substr(0, 16); }

// Whether `column` matches the checksum in the next column, or has none.
inline bool IsIntact(const Rows& rows, int column) {
  return rows.IsNull(column + 1) || rows.Bytes(column + 1) == Checksum(rows.Bytes(column));
}

}  // namespace paddock::store
