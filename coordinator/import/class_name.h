// Parts of the name of an imported record's device class.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace paddock {

// For a chip, a platform or the like.
std::string ClassPart(const std::string& name);

// For the one computer that `marks` tell apart.
std::string UnitPart(const nlohmann::json& marks);

}  // namespace paddock
