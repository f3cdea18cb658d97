#include <gmock/gmock.h>

#include <set>
#include <vector>

#include "proto/base/process.h"
#include "proto/base/quantities.h"
#include "proto/base/retry.h"

namespace paddock {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(SizeTest, NeedsAPositiveNumberAndAUnit) {
  EXPECT_EQ(ParseSize("50GB"), 50'000'000'000);
  EXPECT_EQ(ParseSize("1.5 mib"), 1'572'864);
  EXPECT_EQ(ParseSize("2 TiB"), std::uint64_t{2} << 40);
  EXPECT_EQ(ParseSize("4.1TB"), 4'100'000'000'000);
  EXPECT_EQ(ParseSize("700 B"), 700);
  for (const char* text : {"50", "GB", "0GB", "0.1B", "-1GB", "nanGB", "1e30TB", "5 parsecs"}) {
    EXPECT_EQ(ParseSize(text), std::nullopt) << text;
  }
}

TEST(RetryTest, PausesDoubleToTheCeilingAndStartAgainAfterProgress) {
  Backoff backoff(milliseconds(100), milliseconds(300));
  std::vector<int> pauses;
  int attempts = 0;
  const auto attempt = [&] {
    if (++attempts == 5) backoff.Reset();
    if (attempts < 7) throw Error(ErrorCode::kUnavailable, "down");
    return attempts;
  };
  const auto sleep = [&](milliseconds pause) { pauses.push_back(static_cast<int>(pause.count())); };
  EXPECT_EQ(Retry(backoff, attempt, [](const Error&) { return true; }, sleep), 7);
  EXPECT_THAT(pauses, ElementsAre(100, 200, 300, 300, 100, 200));
}

TEST(RetryTest, ErrorThatIsNotWorthRetryingGoesToTheCallerAtOnce) {
  Backoff backoff(milliseconds(1), milliseconds(1));
  const auto run = [&] {
    Retry(
        backoff, [] { throw Error(ErrorCode::kNotFound, "gone"); },
        [](const Error&) { return false; }, [](milliseconds) { ADD_FAILURE() << "it paused"; });
  };
  EXPECT_THAT(run, ThrowsMessage<Error>("gone"));
}

TEST(RetryTest, JitterFollowsItsSeedAndTakesHalfAtMost) {
  Backoff one(milliseconds(1000), milliseconds(1000), 7);
  Backoff same = one;
  std::set<milliseconds> pauses;
  for (int draw = 0; draw < 100; ++draw) EXPECT_EQ(*pauses.insert(one.Next()).first, same.Next());
  EXPECT_GT(pauses.size(), 50);
  EXPECT_GE(*pauses.begin(), milliseconds(500));
  EXPECT_LE(*pauses.rbegin(), milliseconds(1000));
}

ProcessOptions Shell(const std::string& script) {
  return {.program = "/bin/sh", .arguments = {"-c", script}, .environment = {{"WORD", "given"}}};
}

TEST(ProcessTest, GetsOnlyTheGivenEnvironmentAndTellsHowItEnded) {
  const ProcessOutput result = RunToEnd(Shell("echo $WORD $HOME; exit 3"));
  EXPECT_EQ(result.output, "given\n");
  EXPECT_EQ(result.exit.Describe(), "exited with code 3");
  EXPECT_EQ(ChildProcess(Shell("kill -9 $$")).Wait().Describe(), "was killed by signal 9");
  EXPECT_THAT([] { RunToEnd({.program = "/no/such/program"}); },
              ThrowsMessage<Error>(HasSubstr("can't start /no/such/program")));
}

TEST(ProcessTest, LargeInputNeitherBlocksNorRaisesSigpipe) {
  const std::string input(std::size_t{4} << 20, 'x');
  EXPECT_EQ(RunToEnd({.program = "/bin/cat"}, input).output.size(), input.size());
  EXPECT_TRUE(RunToEnd(Shell("exit 0"), input).exit.succeeded());
}

}  // namespace
}  // namespace paddock
