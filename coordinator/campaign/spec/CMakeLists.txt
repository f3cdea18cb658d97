paddock_folder(
  USES proto/wire
  LINKS re2::re2 tomlplusplus::tomlplusplus)
