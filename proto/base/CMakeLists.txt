paddock_folder(
  LINKS Boost::headers CLI11::CLI11 OpenSSL::Crypto Threads::Threads absl::cleanup absl::strings absl::time fmt::fmt paddock_messages)
