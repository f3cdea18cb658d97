#pragma once

#include <string>

#include "jinja/runtime.h"

namespace paddock {

// A model's chat template, on the pinned llama.cpp's Jinja. It throws where the template fails. A
// template is a stranger's program, so only render-chat, which is limited, may use this.
class ChatTemplate {
 public:
  ChatTemplate(const std::string& source, std::string bos_token, std::string eos_token);

  // A chat of one user's message, up to where the model answers. The date is always 26 July 2024.
  [[nodiscard]] std::string Apply(const std::string& message) const;

 private:
  std::string source_;
  std::string bos_token_;
  std::string eos_token_;
  jinja::program program_;
  // Whether a message's content is a list of parts, as for a model that also takes images.
  bool takes_parts_ = false;
};

}  // namespace paddock
