#include <algorithm>

#include "live/live_agent.hpp"

namespace quoin {
namespace {

NodeView node_named(const LiveServer& server, const std::string& name) {
  const std::vector<NodeView> nodes = server.client().nodes();
  const auto node = std::ranges::find(nodes, name, &NodeView::name);
  return node == nodes.end() ? NodeView{.state = NodeState::down} : *node;
}

TEST(Machines, ReportTheirNodesAndLabelsAndRememberThem) {
  HeadServer server;
  LiveAgent agent(server, "ash", {"--emulate", "2x4", "--label", "rack=r1"});
  EXPECT_EQ(agent.end_with(SIGTERM), 0);
  agent.start();
  agent.await_connection();

  const NodeView node = node_named(server, "ash-2");
  EXPECT_EQ(node.state, NodeState::ready);
  EXPECT_EQ(node.gpus, 4);
  EXPECT_EQ(node.labels.at("rack"), "r1");
}

TEST(Machines, RunAGangTogetherOverTlsAndShowEachPodsLog) {
  HeadServer server({"--tls"});
  const LiveAgent ash(server, "ash", {"--emulate", "1x8", "--advertise", "127.0.0.2"});
  const LiveAgent elm(server, "elm", {"--emulate", "1x8", "--advertise", "127.0.0.3"});

  const JobId gang =
      server.submit({"--pods", "2", "--gpus", "8"},
                    R"(touch $QUOIN_POD; after 0; after 1; printf "$QUOIN_POD $PET_MASTER_ADDR \377")");

  ASSERT_EQ(server.wait(gang), 0);
  const std::string first_host = server.job(gang).places.at(0).node == "ash" ? "127.0.0.2" : "127.0.0.3";
  EXPECT_EQ(server.logs(gang, 0), "0 " + first_host + " \377");
  EXPECT_EQ(server.logs(gang, 1), "1 " + first_host + " \377");
}

TEST(Machines, AKilledAgentReportsWhatEndedWhileItWasAway) {
  HeadServer server;
  LiveAgent agent(server, "ash");
  const JobId job = server.submit({}, "echo ran >>runs; echo $$ >pid; after go; exit 7");
  const ProcessId process = server.await_process("pid");

  agent.end_with(SIGKILL);
  await("the job to be lost", [&] { return server.job(job).lost; });
  server.create("go");
  await("the job to exit", [&] { return !is_running(process); });
  agent.start();

  EXPECT_EQ(server.wait(job), 7);
  EXPECT_EQ(server.contents("runs"), "ran\n");
}

TEST(Machines, FindAKilledServerAgain) {
  HeadServer server({"--tls"});
  const LiveAgent agent(server, "ash");
  const JobId job = server.submit({}, "echo ran >>runs; after go");
  server.await_file("runs");

  server.end_with(SIGKILL);
  server.create("go");
  server.start();

  EXPECT_EQ(server.wait(job), 0);
  EXPECT_EQ(server.contents("runs"), "ran\n");
}

TEST(Machines, AFrozenAgentIsSilentUntilItThaws) {
  HeadServer server({"--silence", "0.5s"});
  const LiveAgent agent(server, "ash");

  agent.signal(SIGSTOP);
  await("its silence",
        [&] { return server.contents("server.log").find("ash: silent") != std::string::npos; });
  EXPECT_NE(node_named(server, "ash").state, NodeState::ready);
  agent.signal(SIGCONT);

  EXPECT_EQ(server.wait(server.submit({}, "true")), 0);
}

TEST(Machines, OneFolderHasOneAgent) {
  HeadServer server;
  const LiveAgent agent(server, "ash");
  EXPECT_THAT(run_quoin({"agent", "--state", agent.state()}).err, HasSubstr("agent is using"));
}

TEST(Machines, ARemovedNodesCredentialIsRevoked) {
  HeadServer server;
  LiveAgent agent(server, "ash");
  agent.end_with(SIGKILL);
  await("its silence", [&] { return node_named(server, "ash").state != NodeState::ready; });

  server.client().change_node("ash", "remove");
  agent.start();

  await("its refusal", [&] { return agent.log().find("credential is not known") != std::string::npos; });
}

TEST(Machines, TheirSocketsRelayButMakeNobodyAnAdmin) {
  HeadServer server;
  const LiveAgent agent(server, "ash");
  const std::string relay = address_of(agent.state());

  EXPECT_THAT(run_quoin({"nodes", "--server", relay}).out, HasSubstr("ash"));
  EXPECT_THAT(run_quoin({"invite", "--server", relay}).err, HasSubstr("joined machine"));
  const ProgramResult submitted = run_quoin({"submit", "--server", relay, "--", "true"});
  if (geteuid() == 0) {
    EXPECT_THAT(submitted.err, HasSubstr("root may only look"));
  } else {
    EXPECT_EQ(submitted.status, 0) << submitted.err;
  }
}

TEST(Machines, TheirSocketsSayWhenTheServerIsOutOfReach) {
  HeadServer server;
  const LiveAgent agent(server, "ash");
  server.end_with(SIGKILL);

  EXPECT_EQ(HttpClient(address_of(agent.state())).send({"GET", "/v1/nodes"})->status,
            HttpStatus::unavailable);
  server.start();
}

}  // namespace
}  // namespace quoin
