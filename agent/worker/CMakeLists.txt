paddock_folder(
  USES agent/runner)
