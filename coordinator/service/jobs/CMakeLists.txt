paddock_folder(
  USES coordinator/service/campaigns)
