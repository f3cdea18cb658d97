paddock_folder(
  USES coordinator/scheduler coordinator/import
  LINKS SQLite::SQLite3)
