#include "live/cuttable_link.hpp"
#include "live/live_agent.hpp"

namespace quoin {
namespace {

constexpr const char* kHangsOnce =
    "echo $QUOIN_ATTEMPT >>runs; [ $QUOIN_ATTEMPT = 2 ] || { echo $$ >pod; after go; }";

void await_loss_of(const LiveServer& server, JobId id) {
  await("the job to be lost", [&] { return server.job(id).lost; });
}

TEST(Silence, AJobKeepsItsClaimsUntilItsAgentReportsHowItEnded) {
  HeadServer server;
  LiveAgent first(server, "first");
  const JobId id = server.submit({"--gpus", "8"}, "echo $PPID >supervisor; after go; exit 7");
  const ProcessId supervisor = server.await_process("supervisor");
  const LiveAgent spare(server, "spare");
  first.end_with(SIGKILL);
  await_loss_of(server, id);
  server.create("go");
  await("the pod to end", [&] { return !is_running(supervisor); });

  EXPECT_EQ(server.node("first").state, NodeState::down);
  EXPECT_EQ(server.node("first").gpus_held, whole_gpus(8));
  EXPECT_THAT(server.run({"jobs"}).out, AllOf(HasSubstr("lost"), HasSubstr("first has been silent")));
  first.start();
  EXPECT_EQ(server.wait(id), 7);
  EXPECT_EQ(server.job(id).attempts, 1);
}

TEST(Silence, AJobOnANodeConfirmedDeadRunsElsewhereAndItsGhostIsKilled) {
  HeadServer server;
  LiveAgent first(server, "first");
  const JobId id = server.submit({}, kHangsOnce);
  const ProcessId ghost = server.await_process("pod");
  const LiveAgent spare(server, "spare");
  EXPECT_THAT(server.run({"dead", "first"}).err, HasSubstr("its agent is connected"));
  first.end_with(SIGKILL);
  await_loss_of(server, id);

  EXPECT_EQ(server.run({"dead", "first"}).status, 0);
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.contents("runs"), "1\n2\n");
  first.start();
  await("the ghost to be killed", [&] { return !is_running(ghost); });
}

TEST(Silence, AJobWithALeaseIsGoneBeforeItRunsAgain) {
  HeadServer server;
  CuttableLink link(server.url());
  const LiveAgent first(server, "first", {"--emulate", "1x8"}, std::nullopt, link.url());
  const JobId id = server.submit({"--lease", "5", "--grace", "0"},
                                 "exec 9>lock; flock -n 9 || touch overlap; " + std::string(kHangsOnce));
  server.await_file("pod");
  const LiveAgent spare(server, "spare");
  link.set(CuttableLink::Condition::cut);

  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.contents("runs"), "1\n2\n");
  EXPECT_FALSE(std::filesystem::exists(server.dir.path("overlap")));
}

TEST(Silence, AGangThatOneNodeNeverHeardOfIsRolledBack) {
  HeadServer server;
  const LiveAgent first(server, "first");
  LiveAgent second(server, "second");
  second.signal(SIGSTOP);
  const JobId id = server.submit({"--pods", "2", "--gpus", "8"}, kHangsOnce);
  const ProcessId half = server.await_process("pod");
  second.end_with(SIGKILL);

  await("the half that started to be stopped", [&] { return !is_running(half); });
  second.start();
  await("the attempt to end", [&] { return server.job(id).state == JobState::waiting; });
  EXPECT_THAT(server.job(id).reason, HasSubstr("second fell silent"));
  EXPECT_EQ(server.contents("runs"), "1\n");
}

TEST(Silence, ARemovedNodeNoLongerCountsTowardWhatFits) {
  HeadServer server;
  const LiveAgent first(server, "first");
  LiveAgent second(server, "second");
  second.end_with(SIGTERM);
  await("its node to be down", [&] { return server.node("second").state == NodeState::down; });
  const Words large = {"submit", "--pods", "2", "--gpus", "8", "--", "true"};
  EXPECT_EQ(server.run(large).status, 0);

  EXPECT_EQ(server.run({"remove", "second"}).status, 0);
  EXPECT_EQ(server.node("second").name, "");
  EXPECT_THAT(server.run(large).err, HasSubstr("can never run here"));
}

TEST(Restart, DecidesNothingUntilEveryAgentIsBack) {
  const TempDir files;
  HeadServer server({"--cluster", files.write("cluster.yaml", "queues: [{name: default, limit: 16}]")});
  LiveAgent one(server, "one");
  LiveAgent two(server, "two");
  const JobId finished = server.submit({"--gpus", "8"}, "echo ran >>finished");
  ASSERT_EQ(server.wait(finished), 0);
  const JobId gang = server.submit({"--pods", "2", "--gpus", "8"}, "echo ran >>gang$QUOIN_POD; after go");
  server.await_file("gang0");
  server.await_file("gang1");
  const JobId waiting = server.submit({"--gpus", "8"}, "test -e go");
  one.end_with(SIGKILL);
  server.end_with(SIGKILL);
  server.start();
  await("one agent to be back", [&] { return server.node("two").state == NodeState::ready; });

  const JobId fits_anywhere = server.submit({"--gpus", "0"}, "true");
  EXPECT_EQ(server.job(fits_anywhere).state, JobState::waiting);
  one.start();
  EXPECT_EQ(server.wait(fits_anywhere), 0);
  EXPECT_EQ(server.job(waiting).state, JobState::waiting);
  EXPECT_EQ(server.client().queues().queues.at(0).gpus_held, whole_gpus(16));
  server.create("go");
  EXPECT_EQ(server.wait(gang), 0);
  EXPECT_EQ(server.wait(waiting), 0);
  EXPECT_EQ(server.contents("finished") + server.contents("gang0") + server.contents("gang1"),
            "ran\nran\nran\n");
}

TEST(Silence, ADeadNodesLogIsNamedAndHidesNoOther) {
  HeadServer server;
  LiveAgent first(server, "first");
  const JobId done = server.submit({}, "echo done");
  ASSERT_EQ(server.wait(done), 0);
  const JobId moved = server.submit({}, std::string(kHangsOnce) + "; echo moved");
  server.await_file("pod");
  const LiveAgent spare(server, "spare");
  first.end_with(SIGKILL);
  await_loss_of(server, moved);
  server.run({"dead", "first"});

  const ProgramResult followed = server.run({"logs", "-f", text_of(moved)});
  EXPECT_EQ(followed.status, 0);
  EXPECT_THAT(followed.out, HasSubstr("moved"));
  EXPECT_EQ(followed.err, "quoin: attempt 1: the log is on first, which is silent\n");
  const ProgramResult unread = server.run({"logs", text_of(done)});
  EXPECT_EQ(unread.status, 1);
  EXPECT_EQ(unread.err, followed.err);
  server.create("go");
  first.start();
}

TEST(Silence, LaunchesTooLargeForOneMessageDoNotCutANodeOff) {
  HeadServer server;
  const LiveAgent first(server, "first");
  Submission gang{.request = {{"gpus", "0"}, {"pods", "12"}}, .launch = {.command = {"/bin/true"}}};
  // Each of these bytes takes six in JSON.
  for (const char name : std::string("ABCDEFGHIJ"))
    gang.launch.environment[{name}] = std::string(100'000, '\1');
  gang.request["node"] = "first";
  EXPECT_EQ(server.wait(server.client().submit(gang).id), 0);
}

TEST(Silence, NoMachineTakesTheOldNameOfANodeThatStillRunsPods) {
  HeadServer server;
  LiveAgent first(server, "first", {"--emulate", "2x8"});
  const JobId id = server.submit({"--node", "first-1"}, kHangsOnce);
  server.await_file("pod");
  first.end_with(SIGKILL);
  first.start({"--emulate", "1x8"});
  await("the new name", [&] { return server.node("first").name == "first"; });

  const Background other({quoin_binary(), "agent", "--server", server.url(), "--token", server.invite(),
                          "--name", "first-1", "--emulate", "1x8", "--state", server.dir.path("other")},
                         server.dir.path("other.log"));
  await("its refusal",
        [&] { return server.contents("other.log").find("another machine") != std::string::npos; });
  server.create("go");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.contents("runs"), "1\n");
}

}  // namespace
}  // namespace quoin
