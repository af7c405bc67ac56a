#include <string>

#include "live/live_server.hpp"
#include "live/private_mounts.hpp"

namespace quoin {
namespace {

TEST(LogLimit, KeepsTheStartAndTheEndAndSaysWhatIsMissing) {
  const LiveServer server({.flags = {"--emulate", "1x1", "--log-limit", "1Mi"}});
  const JobId id = server.submit({}, "echo first; yes | head -c 50000000; echo last");

  EXPECT_EQ(server.wait(id), 0);

  const std::string log = server.logs(id);
  EXPECT_LT(log.size(), 2 << 20);
  EXPECT_TRUE(log.starts_with("first\n") && log.ends_with("last\n"));
  EXPECT_NE(log.find("quoin: this log has reached 1"), std::string::npos);
  EXPECT_NE(log.find("of output is missing here"), std::string::npos);
}

// A real disk of 64 MiB, which only this test and its children see.
class SmallDisk : public testing::Test {
 protected:
  void SetUp() override {
    if (!keep_mounts_private()) GTEST_SKIP() << "only root can mount a disk";
    ASSERT_EQ(mount("small", disk.root().c_str(), "tmpfs", 0, "size=64m"), 0);
  }
  void TearDown() override { umount2(disk.root().c_str(), MNT_DETACH); }

  TempDir disk;
};

TEST_F(SmallDisk, AJobThatPrintsWithoutEndLeavesRoomForOthersAndCanBeCancelled) {
  const LiveServer server({.state = disk.path("state")});
  const JobId id = server.submit({}, "yes | head -c 200000000; touch printed; yes");
  server.await_file("printed");

  EXPECT_EQ(server.wait(server.submit({}, "true")), 0);
  EXPECT_EQ(server.run({"cancel", text_of(id)}).status, 0);
  EXPECT_EQ(server.wait(id), 128 + SIGTERM);
  EXPECT_NE(server.logs(id).find("disk is nearly full"), std::string::npos);
}

TEST_F(SmallDisk, AJobThatHasFilledItWithItsOwnFileCanBeCancelled) {
  const LiveServer server({.state = disk.path("state")});
  const JobId id = server.submit({}, fmt::format("yes >{}; touch full; after never", disk.path("junk")));
  server.await_file("full");

  EXPECT_EQ(server.run({"cancel", text_of(id)}).status, 0);

  EXPECT_EQ(server.wait(id), 128 + SIGTERM);
  EXPECT_EQ(server.job(id).state, JobState::cancelled);
}

}  // namespace
}  // namespace quoin
