paddock_folder(COLD
  USES coordinator/models/chat coordinator/engines coordinator/store/backup coordinator/report
       coordinator/dashboard/server coordinator/cli/client)
