paddock_folder(COLD
  USES coordinator/models/formats coordinator/results/metrics
  LINKS re2::re2 tomlplusplus::tomlplusplus)
