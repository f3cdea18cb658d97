// Where the programs are, and where they keep things.
#pragma once

#include <filesystem>
#include <string_view>

namespace paddock {

// In a lab's folder: the v1::Endpoint of the coordinator that holds it.
inline constexpr const char* kEndpointFile = "endpoint.json";

// Where `program` keeps its data unless told otherwise.
std::filesystem::path DefaultDataFolder(std::string_view program);

// The running program's own file.
std::filesystem::path ProgramPath();

}  // namespace paddock
