#include <thread>

#include "base/random.hpp"
#include "exec/pod_folder.hpp"
#include "live/live_server.hpp"

namespace quoin {
namespace {

void await_exit_of(const ProcessId& process) {
  await("a process to exit", [&] { return !is_running(process); });
}

TEST(Restart, AKilledServerLosesNoJobAndRunsNoneTwice) {
  LiveServer server({.flags = {"--emulate", "1x2"}});
  const JobId lasting = server.submit({}, "echo ran >>lasting; after go");
  const JobId ending = server.submit({}, "echo ran >>ending; echo $PPID >supervisor; after end; exit 5");
  const JobId waiting = server.submit({"--gpus", "2"}, "echo ran >>waiting");
  const ProcessId supervisor = server.await_process("supervisor");

  server.end_with(SIGKILL);
  server.create("end");
  await_exit_of(supervisor);
  server.start();

  EXPECT_EQ(server.wait(ending), 5);
  EXPECT_EQ(server.job(lasting).state, JobState::running);
  EXPECT_EQ(server.job(waiting).state, JobState::waiting);
  server.create("go");
  EXPECT_EQ(server.wait(lasting), 0);
  EXPECT_EQ(server.wait(waiting), 0);
  for (const char* job : {"lasting", "ending", "waiting"}) EXPECT_EQ(server.contents(job), "ran\n") << job;
  EXPECT_EQ(server.submit({}, "true"), JobId(4));
}

TEST(Restart, KillsAtRandomMomentsStillRunEachPodOnce) {
  LiveServer server({.flags = {"--emulate", "1x4"}});
  const Submission submission{.request = {{"pods", "2"}},
                              .launch = {.command = {"/bin/sh", "-c", "echo ran >>$QUOIN_JOB_ID.$QUOIN_POD"},
                                         .directory = server.dir.root()}};
  Random random(1);
  std::vector<JobId> jobs;
  for (int round = 0; round < 12; ++round) {
    for (int count = 0; count < 3; ++count) jobs.push_back(server.client().submit(submission).id);
    std::this_thread::sleep_for(random.between(0, 20'000) * 1us);
    server.end_with(SIGKILL);
    server.start();
  }
  for (const JobId id : jobs) {
    await("a job to end", [&] { return server.job(id).is_over(); });
    EXPECT_EQ(server.job(id).exit_status, 0);
    EXPECT_EQ(server.contents(text_of(id) + ".0") + server.contents(text_of(id) + ".1"), "ran\nran\n");
  }
  await("pods' folders to be removed", [&] { return is_empty(server.state() / "pods"); });
}

TEST(Restart, AStoppedServerLeavesJobsRunningAndTheNextCanCancelThem) {
  LiveServer server;
  const JobId id = server.submit({}, "echo $$ >pod; after never");
  const ProcessId pod = server.await_process("pod");

  EXPECT_EQ(server.end_with(SIGINT), 0);
  EXPECT_TRUE(is_running(pod));
  EXPECT_FALSE(exists(socket_in(server.state())));
  server.start();

  server.run({"cancel", text_of(id)});
  EXPECT_EQ(server.wait(id), 128 + SIGTERM);
}

TEST(Restart, TheStopTimerRunsOnWithoutAServer) {
  LiveServer server;
  const JobId id = server.submit({"--grace", "1"}, "trap 'touch signalled' TERM; echo $$ >pod; after never");
  const ProcessId pod = server.await_process("pod");
  server.run({"cancel", text_of(id)});
  server.await_file("signalled");

  server.end_with(SIGKILL);
  await_exit_of(pod);
  server.start();
  EXPECT_EQ(server.wait(id), 128 + SIGKILL);
  EXPECT_EQ(server.job(id).state, JobState::cancelled);
}

TEST(Restart, APodFromBeforeARebootQueuesAgain) {
  LiveServer server;
  const JobId id =
      server.submit({}, "[ $QUOIN_ATTEMPT = 2 ] || { echo $PPID >supervisor; echo $$ >pod; after never; }");
  ProcessId supervisor = server.await_process("supervisor");
  const ProcessId pod = server.await_process("pod");
  server.end_with(SIGKILL);
  send_signal(supervisor, SIGKILL);
  await_exit_of(pod);

  const PodFolder folder(*std::filesystem::directory_iterator(server.state() / "pods"));
  std::filesystem::remove(folder.path() / "supervisor");
  std::filesystem::remove_all(PodFolder::spare_of(server.state() / "pods"));
  supervisor.boot = "an earlier boot";
  ASSERT_TRUE(folder.claim(supervisor));
  server.start();

  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.job(id).attempts, 2);
}

TEST(Restart, AnEmptyStoreKillsNoPodAndReusesNoRunningId) {
  LiveServer server;
  server.submit({}, "echo $$ >pod; echo $PPID >supervisor; after go");
  const ProcessId pod = server.await_process("pod");
  const ProcessId supervisor = server.await_process("supervisor");
  server.end_with(SIGTERM);
  std::filesystem::remove(server.state() / "quoin.db");
  server.start();

  EXPECT_EQ(server.submit({}, "true"), JobId(2));
  EXPECT_EQ(server.wait(JobId(2)), 0);
  EXPECT_TRUE(is_running(pod));
  server.create("go");
  await_exit_of(supervisor);
}

TEST(Restart, ANodeStaysDrainedWhereverTheFileNowListsIt) {
  const TempDir files;
  const auto cluster = [&](const std::string& names) {
    return Words{"--emulate", files.write("cluster.yaml", "nodes:\n  - {names: '" + names + "', gpus: 1}\n")};
  };
  LiveServer server({.flags = cluster("gpu[2-3]")});
  EXPECT_EQ(server.run({"drain", "gpu2"}).out, "gpu2 is drained\n");
  server.end_with(SIGKILL);
  server.options.flags = cluster("gpu[1-3]");
  server.start();

  for (const NodeView& node : server.client().nodes()) {
    EXPECT_EQ(node.state, node.name == "gpu2" ? NodeState::drained : NodeState::ready) << node.name;
  }
  const JobId id = server.submit({"--pods", "3"}, "true");
  EXPECT_EQ(server.job(id).state, JobState::waiting);
  EXPECT_EQ(server.run({"resume", "gpu2"}).out, "gpu2 is ready\n");
  EXPECT_EQ(server.wait(id), 0);
}

TEST(Restart, AJobOnANodeThatLeftRunsToItsEnd) {
  LiveServer server;
  const JobId id = server.submit({"--pods", "2", "--gpus", "8"}, "touch ready$QUOIN_POD; after go");
  server.await_file("ready0");
  server.await_file("ready1");
  server.end_with(SIGTERM);
  server.options.flags = {"--emulate", "1x8"};
  server.start();

  EXPECT_EQ(server.client().nodes().size(), 1);
  server.create("go");
  EXPECT_EQ(server.wait(id), 0);
}

TEST(Restart, APodThatTheStoreDoesNotKnowKeepsItsGpus) {
  LiveServer server({.flags = {"--emulate", "1x2"}});
  server.submit({}, "touch ready; after go");
  server.await_file("ready");
  server.end_with(SIGTERM);
  std::filesystem::remove(server.state() / "quoin.db");
  server.start();

  const JobId beside = server.submit({}, "echo $CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(server.wait(beside), 0);
  EXPECT_EQ(server.logs(beside), "1\n");
  const JobId whole = server.submit({"--gpus", "2"}, "true");
  EXPECT_EQ(server.job(whole).state, JobState::waiting);
  server.create("go");
  EXPECT_EQ(server.wait(whole), 0);
}

TEST(Restart, AnOldCopyOfTheStoreRunsNoPodTwice) {
  LiveServer server({.flags = {"--emulate", "1x1"}});
  server.run({"drain", "node1"});
  const JobId id = server.submit({}, "echo ran >>runs; after go");
  server.end_with(SIGTERM);
  std::filesystem::copy(server.state() / "quoin.db", server.dir.path("copy.db"));
  server.start();
  server.run({"resume", "node1"});
  server.await_file("runs");
  server.end_with(SIGTERM);
  std::filesystem::rename(server.dir.path("copy.db"), server.state() / "quoin.db");
  server.start();
  server.run({"resume", "node1"});

  EXPECT_EQ(server.client().nodes().at(0).gpus_held, kOneGpu);
  server.create("go");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.contents("runs"), "ran\n");
}

TEST(Restart, APodOnARenamedNodeRunsOnAndKeepsItsGpus) {
  LiveServer server({.flags = {"--emulate", "1x1"}});
  const JobId first = server.submit({}, "touch ready; after go");
  server.await_file("ready");
  server.end_with(SIGTERM);
  server.options.flags = {"--emulate",
                          server.dir.write("new.yaml", "nodes:\n  - {names: renamed, gpus: 1}\n")};
  server.start();

  const JobId second = server.submit({}, "true");
  EXPECT_EQ(server.job(second).state, JobState::waiting);
  server.create("go");
  EXPECT_EQ(server.wait(first), 0);
  EXPECT_EQ(server.job(first).attempts, 1);
  EXPECT_EQ(server.wait(second), 0);
}

}  // namespace
}  // namespace quoin
