#pragma once

#include <string>
#include <vector>

#include "jinja/runtime.h"

namespace paddock {

struct Turn {
  std::string role;
  std::string content;
};
using Chat = std::vector<Turn>;

// A model's chat template, on the pinned llama.cpp's Jinja. It throws where the template fails. A
// template is a stranger's program, so only render-chat, which is limited, may use this.
class ChatTemplate {
 public:
  ChatTemplate(const std::string& source, std::string bos_token, std::string eos_token);

  // Up to where the model answers. The date is always 26 July 2024.
  [[nodiscard]] std::string Apply(const Chat& chat) const;

  // Throws where it would leave out all that some role says. Its figures would then be those of
  // another prompt than the workload's.
  void RequireWhole(const Chat& chat) const;

 private:
  std::string source_;
  std::string bos_token_;
  std::string eos_token_;
  jinja::program program_;
  // Whether a message's content is a list of parts, as for a model that also takes images.
  bool takes_parts_ = false;
};

}  // namespace paddock
