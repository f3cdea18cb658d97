paddock_folder(GRPC
  USES coordinator/service/schedules coordinator/service/housekeeping coordinator/service/alerts
       coordinator/service/profiles
  LINKS prometheus-cpp::pull)
