// For build.sh: prints the name of the best CPU variant in a folder.

#include <exception>
#include <iostream>

#include "native/cpu_variant.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    std::cout << paddock::native::BestCpuVariant(argv[1]).name << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
