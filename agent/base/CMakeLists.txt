paddock_folder(
  USES proto/base
  LINKS spdlog::spdlog)
