#include "coordinator/cli/client/command_chore.h"

#include "coordinator/cli/client/interrupt.h"
#include "coordinator/cli/views/terminal.h"

namespace paddock {

Chore CommandChore() {
  return Chore(
      {.lock_folder = MachineLockFolder(),
       .on_wait =
           [] {
             Say("Waiting for the job that is measuring this computer, so as not to disturb it.");
           },
       .on_tick = ThrowIfInterrupted});
}

void SayThatLabWaits() {
  Say("Waiting for the job that is measuring the lab's computer, so as not to disturb it.");
}

}  // namespace paddock
