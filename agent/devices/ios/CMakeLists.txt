paddock_folder(
  USES proto/machine agent/runtimes/webdriver agent/devices)
