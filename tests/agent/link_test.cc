#include <gmock/gmock.h>

#include <thread>

#include "agent/link/artifact_cache.h"
#include "agent/link/courier.h"
#include "agent/link/ledger.h"
#include "tests/agent/fake_lab.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

class CourierTest : public testing::Test {
 protected:
  CourierTest() {
    report_.set_attempt_id(id_);
    report_.add_runs()->set_n_eval(127);
  }

  ScratchFolder folder_;
  std::string id_ = RandomId();
  v1::Report report_;
  FakeLab lab_;
  Spool spool_{folder_.path()};
  Courier courier_{spool_, lab_};
};

TEST_F(CourierTest, ReportIsOnDiskUntilItIsAcknowledged) {
  lab_.failures = {ErrorCode::kUnavailable, ErrorCode::kInternal};
  lab_.on_submit = [&] { EXPECT_THAT(spool_.AttemptIds(), ElementsAre(id_)); };

  EXPECT_TRUE(courier_.Deliver(report_, {}));

  EXPECT_EQ(lab_.reports.size(), 1);
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(CourierTest, RefusedReportIsSetAside) {
  lab_.failures = {ErrorCode::kNotFound};

  EXPECT_FALSE(courier_.Deliver(report_, {}));

  EXPECT_THAT(spool_.AttemptIds(), IsEmpty());
  EXPECT_EQ(ReadFile(folder_.path() / (id_ + ".refused")), report_.SerializeAsString());
}

TEST_F(CourierTest, ReportThatCannotBeSpooledIsStillSent) {
  fs::remove(folder_.path());
  EXPECT_TRUE(courier_.Deliver(report_, {}));
  EXPECT_EQ(lab_.reports.size(), 1);
}

TEST_F(CourierTest, StopThatCancelsACallGetsAnotherTry) {
  std::stop_source stop;
  lab_.on_submit = [&] { stop.request_stop(); };
  EXPECT_TRUE(courier_.Deliver(report_, stop.get_token()));
}

TEST_F(CourierTest, StopWithNoCoordinatorLeavesTheReportForTheNextProcess) {
  std::stop_source stop;
  stop.request_stop();
  lab_.failures.assign(100, ErrorCode::kUnavailable);

  EXPECT_FALSE(courier_.Deliver(report_, stop.get_token()));

  Spool reopened(folder_.path());
  EXPECT_THAT(reopened.AttemptIds(), ElementsAre(id_));
  EXPECT_EQ(reopened.Read(id_)->runs(0).n_eval(), 127);
}

TEST_F(CourierTest, DamagedSpoolFileIsSetAside) {
  WriteFileDurably(folder_.path() / (id_ + ".report"), "\xff\xff");
  EXPECT_FALSE(spool_.Read(id_));
  EXPECT_TRUE(fs::exists(folder_.path() / (id_ + ".refused")));
}

class ArtifactCacheTest : public testing::Test {
 protected:
  fs::path Path() { return cache_.folder().PathOf(model_.sha256()); }

  ScratchFolder folder_;
  FakeLab lab_;
  v1::Artifact model_ = lab_.Offer("model.gguf", "01234567");
  std::uint64_t fetched_bytes_ = 0;
  ArtifactCache cache_{folder_.path(), lab_};
};

TEST_F(ArtifactCacheTest, ResumesAfterALostConnectionAndFetchesOnlyOnce) {
  lab_.failures = {ErrorCode::kUnavailable};
  cache_.ReadThrough(model_, fetched_bytes_, {});
  cache_.ReadThrough(model_, fetched_bytes_, {});
  EXPECT_THAT(lab_.fetch_offsets, ElementsAre(0, 4));
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, ReplacesACorruptCopy) {
  WriteFileDurably(Path(), "0123456X");
  cache_.ReadThrough(model_, fetched_bytes_, {});
  EXPECT_EQ(ReadFile(Path()), "01234567");
}

TEST_F(ArtifactCacheTest, GivesUpOnASourceThatSendsOtherBytes) {
  lab_.files[model_.sha256()] = "76543210";
  EXPECT_THROW(cache_.Fetch(model_, fetched_bytes_, {}), Error);
  EXPECT_FALSE(fs::exists(Path()));
}

class LedgerTest : public testing::Test {
 protected:
  // Returns the new stream's inventory.
  v1::Inventory Connect() {
    ledger_.Detach();
    while (sent_.Pop(Clock::now())) {
    }
    ledger_.Attach([this](v1::AttendRequest request) { sent_.Push(std::move(request)); });
    v1::AttendResponse response;
    response.mutable_welcome();
    ledger_.Receive(response);
    return sent_.Pop(kNever)->inventory();
  }

  std::string AwaitJobRequest() {
    for (;;) {
      const v1::AttendRequest request = *sent_.Pop(kNever);
      if (request.has_job_request()) return request.job_request().device_key();
    }
  }

  void SendJob(const std::string& attempt_id, const std::string& device_key) {
    v1::AttendResponse response;
    response.mutable_job()->set_attempt_id(attempt_id);
    response.mutable_job()->set_device_key(device_key);
    ledger_.Receive(response);
  }

  std::string id_ = RandomId();
  Mailbox<v1::AttendRequest> sent_;
  Mailbox<std::optional<Lease>> leases_;
  Ledger ledger_;
  std::jthread worker_{
      [this](const std::stop_token& stop) { leases_.Push(ledger_.AwaitJob("host", stop)); }};
};

TEST_F(LedgerTest, EachStreamHearsWhatIsWantedAndHeld) {
  Connect();
  EXPECT_EQ(AwaitJobRequest(), "host");
  Connect();
  EXPECT_EQ(AwaitJobRequest(), "host");

  SendJob(id_, "host");
  EXPECT_THAT(Connect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_EQ(sent_.Pop(kNever)->heartbeat().attempts(0).attempt_id(), id_);

  ledger_.Release(id_);
  EXPECT_THAT(Connect().held_attempt_ids(), IsEmpty());
}

TEST_F(LedgerTest, TakesOnlyTheJobThatWasAskedForAndPassesOnItsRevocation) {
  Connect();
  AwaitJobRequest();
  SendJob("../../key.pem", "host");
  SendJob(RandomId(), "phone");
  SendJob(id_, "host");
  SendJob(RandomId(), "host");
  const Lease lease = **leases_.Pop(kNever);
  EXPECT_THAT(Connect().held_attempt_ids(), ElementsAre(id_));
  EXPECT_FALSE(lease.interruption.stop_requested());

  v1::AttendResponse response;
  response.mutable_revocation()->set_attempt_id(id_);
  ledger_.Receive(response);
  EXPECT_TRUE(lease.interruption.stop_requested());
}

}  // namespace
}  // namespace paddock::agent
