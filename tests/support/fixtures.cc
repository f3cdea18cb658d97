#include "tests/support/fixtures.h"

namespace paddock {

std::filesystem::path InCheckout(const std::filesystem::path& name) {
  return PADDOCK_CHECKOUT / name;
}

std::filesystem::path InBuild(const std::filesystem::path& name) { return PADDOCK_BUILD / name; }

std::filesystem::path Fixture(const std::filesystem::path& name) {
  return InCheckout("tests/fixtures") / name;
}

}  // namespace paddock
