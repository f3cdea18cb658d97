paddock_folder(
  USES coordinator/results/table coordinator/scheduler coordinator/import
  LINKS SQLite::SQLite3)
