paddock_folder(
  USES coordinator/campaign/spec
  LINKS ggml-base llama_headers)
