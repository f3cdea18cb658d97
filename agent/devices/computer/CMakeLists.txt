paddock_folder(
  USES agent/runtimes/chromium agent/runtimes/firefox agent/runtimes/native agent/devices/mac agent/devices/ios)
