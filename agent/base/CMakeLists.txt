paddock_folder(
  USES proto/base
  LINKS libplist spdlog::spdlog)
