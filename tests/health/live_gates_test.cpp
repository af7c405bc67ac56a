#include "health/files.hpp"
#include "live/cuttable_link.hpp"
#include "live/live_agent.hpp"
#include "net/http_client.hpp"

namespace quoin {
namespace {

using testing::AllOf;

NodeView first_node(const LiveServer& server) { return server.client().nodes().at(0); }

void await_state(const LiveServer& server, NodeState state) {
  await("the node's state", [&] { return first_node(server).state == state; });
}

// The cards of the first node that are gated.
void await_gated(const LiveServer& server, DeviceSet expected) {
  await("the gates", [&] {
    DeviceSet gated;
    const NodeView node = first_node(server);
    for (int device = 0; device < node.gpus; ++device) {
      if (node.devices.at(device).health == "gated") gated.insert(device);
    }
    return gated == expected;
  });
}

void await_log(const LiveServer& server, const std::string& text) {
  await(text, [&] { return server.contents("server.log").find(text) != std::string::npos; });
}

TEST(LiveGates, AnNvlinkXidCountsUnlessTheKernelLogCanSayThatItIsHarmless) {
  const TempDir files;
  for (const std::string& log : {std::string(), files.write("kernel.log", "")}) {
    const LiveServer server({.flags = {"--emulate", "1x1", "--kernel-log", log}});
    for (const int xid : {149, 43})
      ASSERT_EQ(server.wait(server.submit({}, fmt::format("echo xid {} >$QUOIN_EMULATED_GPU", xid))), 0);

    await_log(server, "Xid 43");
    EXPECT_EQ(server.contents("server.log").find("Xid 149") != std::string::npos, log.empty());
  }
}

TEST(LiveGates, Xid79DrainsTheNodeUntilItIsResumedAndItsJobMoves) {
  LiveServer server;
  const JobId id =
      server.submit({}, "[ $QUOIN_ATTEMPT = 2 ] && exit; echo xid 79 >$QUOIN_EMULATED_GPU; exit 1");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.job(id).places.at(0).node, "node2");
  EXPECT_THAT(server.run({"nodes"}).out, AllOf(HasSubstr("drained (Xid 79 on GPU"),
                                               HasSubstr("Breaker open: Xid 79 gated 8 of 16 GPUs")));
  EXPECT_THAT(
      HttpClient(server.address()).send({"GET", "/metrics"})->body,
      AllOf(HasSubstr("quoin_node_gpus_gated{node=\"node1\"} 8"), HasSubstr("quoin_open_breakers 1")));

  server.end_with(SIGKILL);
  server.start();
  EXPECT_EQ(server.run({"reload"}).status, 0);
  EXPECT_THAT(first_node(server).reason, HasSubstr("fell off the bus"));
  const JobId wide = server.submit({"--pods", "2", "--gpus", "8"}, "true");
  EXPECT_EQ(server.job(wide).state, JobState::waiting);
  EXPECT_EQ(server.run({"resume", "node1"}).out, "node1 is ready\n");
  EXPECT_EQ(server.wait(wide), 0);
}

TEST(LiveGates, Xid13DrainsNothingAndExcusesNobody) {
  const LiveServer server;
  const JobId survivor = server.submit({}, "echo xid 13 >$QUOIN_EMULATED_GPU; after end");
  await_log(server, "Xid 13");
  const JobId victim = server.submit({}, "echo xid 13 >$QUOIN_EMULATED_GPU; exit 7");
  EXPECT_EQ(server.wait(victim), 7);
  server.create("end");
  EXPECT_EQ(server.wait(survivor), 0);
  EXPECT_EQ(server.job(survivor).attempts + server.job(victim).attempts, 2);
  EXPECT_THAT(server.run({"nodes"}).out, Not(HasSubstr("Xid")));
}

TEST(LiveGates, AJobThatAlwaysRaisesAnXidThatGatesNothingFailsInTheEnd) {
  const LiveServer server;
  const JobId id = server.submit({}, "echo xid 94 >$QUOIN_EMULATED_GPU; exit 7");
  EXPECT_EQ(server.wait(id), 7);
  EXPECT_EQ(server.job(id).attempts, 6);
}

TEST(LiveGates, AnXidThatIsLoggedJustAfterTheExitStillExcusesIt) {
  const TempDir files;
  const std::string log = files.write("kern.log", "NVRM: Xid (PCI:0000:9b:00): 79, long ago\n");
  const LiveServer server({.flags = {"--kernel-log", log}, .variables = {stand_in_nvml_variable()}});
  const JobId id = server.submit({}, "[ $QUOIN_ATTEMPT = 2 ] && exit; echo $$ >pid; after go; exit 1");
  const ProcessId pod = server.await_process("pid");
  ASSERT_EQ(server.job(id).places.at(0).gpus, DeviceSet{2});
  server.create("go");
  await("the exit", [&] { return !is_running(pod); });
  append_to(log, "NVRM: Xid (PCI:0001:9b:00): 79, of no card here\nNVRM: Xid (PCI:0001:05:00): 48, DBE\n");

  EXPECT_EQ(server.wait(id), 0);
  await_gated(server, {2});
  EXPECT_THAT(server.run({"nodes"}).out, HasSubstr("ready (gated: Xid 48 on GPU 2"));
}

TEST(LiveGates, FollowWhatNvmlSays) {
  for (const char* fault : {"xid=48", "remap-failed=1", "lost=1"}) {
    const TempDir files;
    const std::string script = files.write("script", "GPU-first unsupported=nvmlDeviceGetTotalEccErrors\n");
    const LiveServer server({.flags = {"--sample-every", "0.1s"},
                             .variables = {stand_in_nvml_variable(), "STAND_IN_NVML_SCRIPT=" + script}});
    EXPECT_EQ(server.wait(server.submit({"--gpus", "3"}, "true")), 0);
    append_to(script, fmt::format("GPU-second {}\n", fault));
    await_gated(server, {1});
  }
}

TEST(LiveGates, AScriptGatesTheNodeForAsLongAsItFails) {
  const TempDir files;
  const std::string script = write_script(files, "mounts", "[ -e $0.ok ] || { echo /data is gone; exit 1; }");
  const LiveServer server(
      {.flags = {"--emulate", "1x2", "--health-script", script, "--health-every", "0.1s"}});
  await_state(server, NodeState::drained);
  EXPECT_EQ(first_node(server).reason, "script mounts: /data is gone");
  const JobId id = server.submit({}, "true");
  files.write("mounts.ok", "");
  EXPECT_EQ(server.wait(id), 0);
}

TEST(LiveGates, AFindingOutlastsACutLinkAndItsAgent) {
  HeadServer server;
  CuttableLink link(server.url());
  LiveAgent agent(server, "gpu1", {"--emulate", "1x2"}, std::nullopt, link.url());
  server.submit({}, "touch began; after go; echo xid 79 >$QUOIN_EMULATED_GPU; after never");
  server.await_file("began");
  link.set(CuttableLink::Condition::cut);
  await_log(server, "lost agent");
  server.create("go");
  await("the note", [&] { return std::filesystem::exists(agent.state() / "health-notes.json"); });
  agent.end_with(SIGKILL);
  link.set(CuttableLink::Condition::whole);
  agent.start();
  await_log(server, "gpu1: gated: Xid 79");
}

LiveServer::Options probing_with(const std::string& fault, Words flags = {}, Words variables = {}) {
  flags.insert(flags.end(), {"--set", "probe_every=1s"});
  variables.insert(variables.end(), {stand_in_nvml_variable(), "STAND_IN_CUDA=" + fault});
  return {.flags = flags, .variables = variables};
}

TEST(LiveProbes, ConvictTheCardThatFlipsABitAndCastDoubtOnItsJob) {
  const TempDir files;
  const std::string hook = write_script(files, "hook", "cat >>$0.heard");
  const std::string log = files.write("kern.log", "");
  const LiveServer server(
      {.flags = {"--hook", hook, "--kernel-log", log},
       .variables = {stand_in_nvml_variable(), "STAND_IN_CUDA=GPU-second flip churn fma.rn.f32 0"}});
  const JobId id = server.submit({"--gpus", "3"}, "true");
  EXPECT_EQ(server.wait(id), 0);
  // A suspicious Xid brings a card's probe forward.
  for (const char* card : {"0000:18:00", "0000:9b:00", "0001:05:00"})
    append_to(log, fmt::format("NVRM: Xid (PCI:{}): 63, text\n", card));

  await_state(server, NodeState::drained);
  await("every probe to end", [&] { return contents_of(server.state() / "health-notes.json") == "[]"; });
  EXPECT_EQ(first_node(server).reason, "GPU 1 gave a probe a wrong answer");
  EXPECT_THAT(server.run({"why", text_of(id)}).out, HasSubstr("In doubt"));
  await("the hook",
        [&] { return contents_of(hook + ".heard").find("results in doubt") != std::string::npos; });
}

TEST(LiveProbes, GateTheSlowCardAlone) {
  const LiveServer server(probing_with("GPU-second slow"));
  await_gated(server, {1});
  EXPECT_THAT(first_node(server).devices.at(1).health_note, HasSubstr("slow"));
}

TEST(LiveProbes, ThatCannotRunHoldNoJobUp) {
  const LiveServer server(probing_with("crash"));
  await_log(server, "did not pass a probe");
  EXPECT_EQ(server.wait(server.submit({"--gpus", "3"}, "true")), 0);
  await_gated(server, {});
}

TEST(LiveProbes, RunDcgmiWhenAsked) {
  const TempDir files;
  write_script(files, "dcgmi", R"(echo "$@" >$0.asked; echo '{"DCGM Diagnostic": {"test_categories": [
    {"category": "Hardware", "tests": [{"name": "memory", "results": [
      {"entity_group": "GPU", "entity_id": 0, "status": "Skip"},
      {"entity_group": "GPU", "entity_id": 2, "status": "Fail",
       "warnings": [{"warning": "bad memory", "error_id": 58, "error_severity": 2}]}]}]}]}}'; exit 226)");
  const LiveServer server(
      probing_with("", {"--dcgm-diag", "2"}, {"PATH=" + files.root().string() + ":/bin"}));
  await_gated(server, {2});
  EXPECT_THAT(contents_of(files.path("dcgmi.asked")), HasSubstr("diag -r 2 -i 0,1"));
}

}  // namespace
}  // namespace quoin
