paddock_folder(GRPC
  USES proto/wire proto/machine proto/http_client
  LINKS OpenSSL::SSL absl::synchronization)
