// Applies chat templates, in a process of their own. coordinator/models/chat/renderer/ is that
// program.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "coordinator/models/formats/model_format.h"

namespace paddock {

// The fault is the template's, and not the lab's. The reason is one short line.
class TemplateError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The text that every engine is to tokenize for each of these workloads' chats.
std::vector<std::string> RenderChats(const ChatFormat& format,
                                     const std::vector<v1::Workload>& chats);

}  // namespace paddock
