#include <algorithm>
#include <string>
#include <vector>

#include "live/live_agent.hpp"
#include "live/private_mounts.hpp"

namespace quoin {
namespace {

// No log can be made there.
void block_logs(const Path& state) {
  std::filesystem::remove_all(state / "logs");
  replace_file(state / "logs", "");
}

TEST(Refusals, AMissingFolderOfLogsIsMadeAgain) {
  const LiveServer server;
  std::filesystem::remove_all(server.state() / "logs");

  const JobId id = server.submit({}, "echo out");

  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.logs(id), "out\n");
}

TEST(Refusals, SteerAJobToAnotherNode) {
  HeadServer server;
  const LiveAgent bad(server, "gpu1", {"--emulate", "1x2"});
  const LiveAgent good(server, "gpu2", {"--emulate", "1x8"});
  block_logs(bad.state());

  const JobId id = server.submit({}, "true");

  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.job(id).attempts, 2);
  EXPECT_EQ(server.job(id).places.at(0).node, "gpu2");
}

TEST(Refusals, GateTheNodeAndLeaveItsRunningJobsAlone) {
  const LiveServer server({.flags = {"--emulate", "1x8", "--set", "health=off"}});
  const JobId running = server.submit({"--no-requeue"}, "touch ready; after go");
  server.await_file("ready");
  block_logs(server.state());

  for (int job = 0; job < 3; ++job) server.submit({}, "true");

  await("the gate", [&] { return server.node("node1").state == NodeState::drained; });
  EXPECT_THAT(server.node("node1").reason, HasSubstr("refused 3 starts in a row: cannot open"));
  EXPECT_EQ(server.job(server.submit({}, "true")).attempts, 0);
  server.create("go");
  EXPECT_EQ(server.wait(running), 0);
  std::filesystem::remove(server.state() / "logs");
  EXPECT_EQ(server.run({"resume", "node1"}).out, "node1 is ready\n");
  EXPECT_EQ(server.wait(server.submit({}, "true")), 0);
}

TEST(Refusals, AJobWhoseAccountIsMissingFailsAndGatesNothing) {
  if (!keep_mounts_private()) GTEST_SKIP() << "only root can make an account and take it away";
  const TempDir files;
  const std::string accounts = contents_of("/etc/passwd");
  const std::string more = files.write("passwd", accounts + "leaver:x:54321:54321::/:/bin/sh\n");
  ASSERT_EQ(mount(more.c_str(), "/etc/passwd", nullptr, MS_BIND, nullptr), 0);
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  const JobId id = server.submit({"--user", "leaver", "--hold"}, "true");
  ASSERT_EQ(umount("/etc/passwd"), 0);

  server.run({"release", text_of(id)});

  EXPECT_EQ(server.wait(id), 1);
  EXPECT_THAT(server.job(id).reason, HasSubstr("no account 'leaver'"));
  EXPECT_EQ(server.node("node1").state, NodeState::ready);
}

TEST(Refusals, AMachineThatIsShuttingDownGetsNoNewWork) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  server.submit({}, "touch ready; after go");
  const JobId next = server.submit({}, "true");
  server.await_file("ready");

  server.create("state/shutting-down");
  server.create("go");

  ASSERT_EQ(server.wait(JobId(1)), 0);
  EXPECT_EQ(server.job(next).attempts, 0);
  EXPECT_EQ(server.node("node1").reason, "its machine is shutting down");
}

}  // namespace
}  // namespace quoin
