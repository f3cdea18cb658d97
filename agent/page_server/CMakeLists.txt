paddock_folder(
  USES proto/wire agent/base
  LINKS OpenSSL::SSL)
