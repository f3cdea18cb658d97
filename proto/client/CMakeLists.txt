paddock_folder(GRPC
  USES proto/wire proto/machine
  LINKS OpenSSL::SSL absl::synchronization)
