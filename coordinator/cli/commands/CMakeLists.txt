paddock_folder(
  USES coordinator/store/backup coordinator/report coordinator/cli/client)
