paddock_folder(COLD
  USES coordinator/models/formats
  LINKS re2::re2 tomlplusplus::tomlplusplus)
