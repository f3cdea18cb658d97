paddock_folder(
  USES proto/base
  LINKS CURL::libcurl)
