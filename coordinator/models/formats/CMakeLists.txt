paddock_folder(
  USES proto/wire
  LINKS ggml-base llama_headers re2::re2)
