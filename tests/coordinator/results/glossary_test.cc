#include "coordinator/results/glossary.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <string>
#include <vector>

#include "proto/base/files.h"
#include "tests/support/fixtures.h"

namespace paddock {
namespace {

// The names in the first column of that section's table.
std::vector<std::string> NamesInReference(const std::string& heading) {
  const std::string page = ReadFile(InCheckout("docs/reference/results.md"));
  const std::size_t start = page.find("\n## " + heading + "\n");
  const std::string section = page.substr(start, page.find("\n## ", start + 1) - start);
  const RE2 first_cell(R"(\n\| ([^|]*))");
  const RE2 quoted(R"(`(\w+)`)");
  re2::StringPiece rows = section;
  rows.remove_prefix(section.find("|---"));
  std::vector<std::string> names;
  for (re2::StringPiece cell; RE2::FindAndConsume(&rows, first_cell, &cell);) {
    for (std::string name; RE2::FindAndConsume(&cell, quoted, &name);) names.push_back(name);
  }
  return names;
}

template <typename Entries>
std::vector<std::string> NamesOfEntries(const Entries& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.name());
  return names;
}

TEST(GlossaryTest, TheReferenceListsEveryFlagAndCauseOnce) {
  const v1::Glossary glossary = MakeGlossary();
  EXPECT_THAT(NamesInReference("Flags"),
              testing::UnorderedElementsAreArray(NamesOfEntries(glossary.flags())));
  EXPECT_THAT(NamesInReference("Causes"),
              testing::UnorderedElementsAreArray(NamesOfEntries(glossary.causes())));
}

}  // namespace
}  // namespace paddock
