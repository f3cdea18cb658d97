#pragma once

#include <filesystem>

namespace paddock {

// A file or folder under tests/fixtures.
std::filesystem::path Fixture(const std::filesystem::path& name);

std::filesystem::path InCheckout(const std::filesystem::path& name);
std::filesystem::path InBuild(const std::filesystem::path& name);

inline std::filesystem::path AgentProgram() { return InBuild("bin/paddock-agent"); }

}  // namespace paddock
