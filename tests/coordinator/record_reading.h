// Files to import, read with no lab.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "coordinator/import/record_file.h"
#include "tests/coordinator/importing.h"
#include "tests/coordinator/samples.h"

namespace paddock {

inline std::vector<FileRecord> RecordsIn(const std::string& bytes) { return RecordsIn("f", bytes); }

// What a lab would know each record by, and make of it once it is stored.
inline std::string Understood(const std::string& bytes) {
  std::string text;
  for (const FileRecord& record : RecordsIn(bytes)) {
    const FileRecord stored = ReadStoredRecord(record.identity, record.json);
    EXPECT_EQ(stored.slot, record.slot);
    text += record.identity + '\n' + stored.run.DebugString();
  }
  return text;
}

inline std::string RefusalOf(const std::string& bytes) {
  const Error error = ErrorOf([&] { RecordsIn(bytes); });
  EXPECT_EQ(error.exit_status(), 2);
  return error.what();
}

}  // namespace paddock
