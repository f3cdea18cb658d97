paddock_folder(
  USES agent/runtimes/chromium agent/runtimes/firefox agent/runtimes/webdriver agent/devices)
