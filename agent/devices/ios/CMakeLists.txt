paddock_folder(
  USES agent/runtimes/webdriver agent/devices)
