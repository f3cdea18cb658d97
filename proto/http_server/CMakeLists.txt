# Asio and Beast are slow to compile, so only this folder includes them, and no header that others
# include does. The kernel and OpenSSL move the bytes, so optimising further would gain nothing.
add_compile_options($<$<CONFIG:Release>:-O1>)
paddock_folder(
  USES proto/base
  LINKS OpenSSL::SSL)
