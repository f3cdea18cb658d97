#include "coordinator/service/watchdog.h"

#include <gtest/gtest.h>

#include <future>

#include "proto/base/waiting.h"
#include "tests/support/scratch_folder.h"

namespace paddock {
namespace {

TEST(WatchdogTest, TellsWhenTheLabsThreadIsStuckAndWhenItGoesOn) {
  const ScratchFolder folder;
  LabThread thread(folder.path() / "lab.sqlite", {}, /*serves_all=*/true);
  Mailbox<bool> changes;
  const Watchdog watchdog(
      thread, [&](bool stuck) { changes.Push(stuck); }, std::chrono::milliseconds(100));
  const auto next = [&] {
    return changes.Pop(std::chrono::steady_clock::now() + std::chrono::seconds(30), {});
  };

  std::promise<void> release;
  thread.Post({.work = [released = release.get_future().share()](LabState&) { released.wait(); }});
  EXPECT_EQ(next(), true);
  release.set_value();
  EXPECT_EQ(next(), false);
}

}  // namespace
}  // namespace paddock
