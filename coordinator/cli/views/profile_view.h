#pragma once

#include <string>
#include <vector>

#include "paddock/v1/profile.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

// A profile for people. `rows` are the result's, in the order to show. Unless `all`, each table has
// its first rows, and the sum of the rest.
std::string RenderProfile(const v1::ProfileResult& result, const std::vector<v1::ProfileRow>& rows,
                          Format format, bool all);

// What its arms' pages had to say of their figures.
std::vector<std::string> NotesOf(const v1::ProfileResult& result);

}  // namespace paddock
