#pragma once

#include <functional>

namespace paddock {

// During `action`, no Chore of this process has the machine lock or a place in line for it. Each
// then waits for a new turn at its next step. For one thread.
void PauseChoresDuring(const std::function<void()>& action);

}  // namespace paddock
