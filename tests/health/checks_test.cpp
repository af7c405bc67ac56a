#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "agent/health/kernel_log.hpp"
#include "agent/health/outbox.hpp"
#include "agent/health/scripts.hpp"
#include "gpu/conditions.hpp"
#include "health/files.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

std::string xid_record(int number, int xid) {
  return fmt::format("4,{},1,-;NVRM: Xid (PCI:0000:18:00): {}, text\n", number, xid);
}

std::vector<int> next_xids(agent::KernelLog& log) {
  std::vector<int> xids;
  EXPECT_TRUE(log.read([&](const LoggedError& error) { xids.push_back(error.code); }));
  return xids;
}

TEST(KernelLog, OfRecordsIsResumedWithinABootAndReadWholeInTheNext) {
  const TempDir dir;
  mkfifo(dir.path("kmsg").c_str(), 0600);
  const FileDescriptor keeps_it_open = open_file(dir.path("kmsg"), O_RDWR);
  const auto xids_for_new_reader = [&](const std::string& boot, const std::string& records) {
    append_to(dir.path("kmsg"), records);
    agent::KernelLog log(dir.path("kmsg"), dir.path("cursor"), boot);
    return next_xids(log);
  };
  EXPECT_THAT(xids_for_new_reader("one", xid_record(5, 79)), IsEmpty());
  EXPECT_THAT(xids_for_new_reader("one", xid_record(5, 79) + xid_record(6, 48)), ElementsAre(48));
  EXPECT_THAT(xids_for_new_reader("one", xid_record(5, 79) + xid_record(6, 48)), IsEmpty());
  EXPECT_THAT(xids_for_new_reader("two", xid_record(1, 62)), ElementsAre(62));
}

TEST(KernelLog, InATextFileIsFollowedThroughHalfLinesRestartsAndRotation) {
  const TempDir dir;
  const std::string path = dir.write("kern.log", xid_record(1, 79));
  agent::KernelLog first(path, dir.path("cursor"), "boot");
  EXPECT_THAT(next_xids(first), IsEmpty());
  append_to(path, "NVRM: Xid (PCI:0000:18:00): 11");
  EXPECT_THAT(next_xids(first), IsEmpty());
  append_to(path, "9, text\n");
  EXPECT_THAT(next_xids(first), ElementsAre(119));

  append_to(path, xid_record(2, 48));
  agent::KernelLog second(path, dir.path("cursor"), "boot");
  EXPECT_THAT(next_xids(second), ElementsAre(48));
  std::filesystem::rename(path, path + ".1");
  append_to(path, xid_record(3, 62));
  EXPECT_THAT(next_xids(second), IsEmpty());  // The rest of the old file comes first.
  EXPECT_THAT(next_xids(second), ElementsAre(62));
}

auto finds(const char* check) { return ElementsAre(Field(&CheckFinding::check, check)); }

TEST(Conditions, ThatAreUnsupportedOrOrdinaryAreNoFault) {
  ConditionJudge judge;
  for (const Duration time : {0min, 5min, 10min}) {
    EXPECT_THAT(judge.judge(Time(time), {}).findings, IsEmpty());
    EXPECT_THAT(faults_in({.remap_pending = false, .remap_failed = false, .throttle_reasons = 0x107}),
                IsEmpty());
  }
}

TEST(Conditions, CountOnlyWhatRisesOrChangesAfterTheFirstReading) {
  ConditionJudge judge;
  const auto first = judge.judge(Time(), {.uncorrected_ecc_errors = 3, .last_xid = 79});
  EXPECT_THAT(first.findings, IsEmpty());
  EXPECT_EQ(first.xid, std::nullopt);
  EXPECT_EQ(judge.judge(Time(), {}).xid, std::nullopt);
  EXPECT_EQ(judge.judge(Time(), {.last_xid = 79}).xid, std::nullopt);
  EXPECT_EQ(judge.judge(Time(), {.last_xid = 48}).xid, 48);
  EXPECT_THAT(judge.judge(Time(), {.uncorrected_ecc_errors = 0}).findings, IsEmpty());
  EXPECT_THAT(judge.judge(Time(), {.uncorrected_ecc_errors = 1}).findings, finds("ecc"));
}

TEST(Conditions, BlameThrottlingThatLastsAndRepeatIt) {
  ConditionJudge judge;
  const auto at = [&](Duration time, std::uint64_t reasons) {
    return judge.judge(Time(time), {.throttle_reasons = reasons}).findings;
  };
  at(0s, 0x40);
  at(30s, 0x1);
  EXPECT_THAT(at(70s, 0x88), IsEmpty());
  EXPECT_THAT(at(130s, 0x88), finds("throttling"));
  EXPECT_THAT(at(140s, 0x88), IsEmpty());
  EXPECT_THAT(at(190s, 0x88), finds("throttling"));
}

TEST(Conditions, OnlyTellOfASoftwareSlowdownAndOfACorruptInforom) {
  const auto is_only_told = ElementsAre(Field(&CheckFinding::action, XidAction::ignore));
  ConditionJudge judge;
  EXPECT_THAT(judge.judge(Time(0s), {.throttle_reasons = 0x20}).findings, IsEmpty());
  EXPECT_THAT(judge.judge(Time(70s), {.throttle_reasons = 0x60}).findings, is_only_told);
  EXPECT_THAT(judge.judge(Time(10min), {.throttle_reasons = 0x20}).findings, IsEmpty());
  EXPECT_THAT(faults_in({.inforom_corrupted = true}), is_only_told);
}

TEST(Conditions, GateAFailedRemapButNotAPendingOne) {
  EXPECT_EQ(faults_in({.remap_pending = true}).at(0).action, XidAction::suspect);
  EXPECT_EQ(faults_in({.remap_failed = true}).at(0).action, XidAction::gate_gpu);
}

Result<std::vector<CheckFinding>> verdict_of_script(const std::string& script, Duration timeout = 30s) {
  const TempDir dir;
  return agent::run_health_script(write_script(dir, "check", script),
                                  {.spec = {.name = "n"}, .gpus = {{.uuid = "GPU-a"}, {.uuid = "GPU-b"}}},
                                  timeout);
}

TEST(HealthScript, NamesWhatIsAtFault) {
  EXPECT_THAT(*verdict_of_script("echo gate-node but it exits with 0"), IsEmpty());
  EXPECT_THAT(
      *verdict_of_script("echo $QUOIN_NODE $QUOIN_NODE_GPUS; exit 1"),
      ElementsAre(CheckFinding{"script check", {}, XidAction::gate_node, "script check: n GPU-a,GPU-b"}));
  EXPECT_THAT(
      *verdict_of_script("echo chatter; echo gate-gpu GPU-b no fan; echo suspect 0 warm; exit 1"),
      ElementsAre(CheckFinding{"script check", {1}, XidAction::gate_gpu, "script check: GPU 1: no fan"},
                  CheckFinding{"script check", {0}, XidAction::suspect, "script check: GPU 0: warm"}));
}

TEST(HealthScript, ThatIsBrokenBlamesNothing) {
  EXPECT_THAT(verdict_of_script("exit 2").error(), HasSubstr("status 2"));
  EXPECT_THAT(verdict_of_script("echo gate-gpu 2 x; exit 1").error(), HasSubstr("lacks"));
  EXPECT_THAT(verdict_of_script("sleep 600", 50ms).error(), HasSubstr("took too long"));
  EXPECT_THAT(verdict_of_script("head -c 5000000 /dev/zero; sleep 600").error(), HasSubstr("too much"));
}

TEST(HealthOutbox, OutlastsItsAgentAndAStormOfOneXid) {
  const TempDir dir;
  agent::HealthOutbox first(dir.path("notes"));
  first.post({.xid = 79}, Time(1h));
  for (int line = 0; line < 100; ++line) first.post({.xid = 13}, Time(1h + line * 100ms));

  agent::HealthOutbox second(dir.path("notes"));
  ASSERT_EQ(second.notes().size(), 4);
  EXPECT_EQ(second.notes().front().xid, 79);
  const std::int64_t stored = second.notes().back().number;
  second.post({.xid = 48}, Time(1min));  // The clock was set back.
  second.forget_up_to(stored);
  EXPECT_THAT(second.notes(), ElementsAre(Field(&HealthNote::xid, 48)));
}

}  // namespace
}  // namespace quoin
