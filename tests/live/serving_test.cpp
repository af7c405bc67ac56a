#include <unistd.h>

#include <thread>

#include "codec/codec.hpp"
#include "live/live_server.hpp"

namespace quoin {
namespace {

void expect_refusal(const ProgramResult& result, int status, const std::string& cause) {
  EXPECT_EQ(result.status, status) << result.err;
  EXPECT_THAT(result.err, HasSubstr(cause));
  EXPECT_EQ(result.out, "");
}

TEST(Serving, SchedulesTheGpusThatNvmlFindsWithThisHostsLabels) {
  const TempDir files;
  const std::string host = run_program({"uname", "-n"}).out;
  const std::string cluster = files.write(
      "cluster.yaml",
      fmt::format("nodes:\n  - {{names: '{}', gpus: 8, labels: {{rack: r1}}, resources: {{disk: 10}}}}\n",
                  host.substr(0, host.find('\n'))));
  const LiveServer server({.flags = {"--cluster", cluster}, .variables = {stand_in_nvml_variable()}});

  const NodeView node = server.client().nodes().at(0);
  EXPECT_EQ(node.gpus, 3);
  EXPECT_EQ(node.labels.at("rack"), "r1");
  const JobId id = server.submit({"--gpus", "3", "--gpu-model", "A100", "--needs.disk", "10"},
                                 "echo $CUDA_VISIBLE_DEVICES $QUOIN_GPU_UUIDS ${QUOIN_EMULATED_GPU-real}");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.logs(id), "0,1,2 GPU-first,GPU-second,GPU-third real\n");
}

TEST(Serving, GivesAPairTheGpusThatNvlinkJoins) {
  const LiveServer server({.flags = {}, .variables = {stand_in_nvml_variable(), "STAND_IN_NVML=bridge"}});
  const JobId id = server.submit({"--gpus", "2"}, "echo $CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.logs(id), "1,2\n");
}

TEST(Serving, RefusesThePolicyThatKnowsTheFuture) {
  const TempDir dir;
  expect_refusal(run_quoin({"serve", "--emulate", "1x1", "--state", dir.root(), "--policy", "oracle"}), 2,
                 "only a replay can use it");
}

TEST(Serving, WithoutAGpuSaysSoAndShowsTheFlag) {
  const TempDir dir;
  for (const std::string fault : {"no-driver", "no-gpus"}) {
    const ProgramResult result = run_program({"env", stand_in_nvml_variable(), "STAND_IN_NVML=" + fault,
                                              quoin_binary(), "serve", "--state", dir.root()});
    expect_refusal(result, 2, "found no GPU");
    EXPECT_THAT(result.err, HasSubstr("--emulate 2x8"));
  }
}

TEST(Serving, RefusesASecondServerOnItsFolder) {
  const LiveServer server;
  expect_refusal(run_quoin({"serve", "--emulate", "1x1", "--state", server.state()}), 1,
                 "another server or agent is using");
  EXPECT_EQ(server.client().nodes().size(), 2);
}

TEST(Serving, WorksInAFolderTooDeepForASocketsName) {
  const LiveServer server({.state = std::string(120, 'd') + "/state"});
  EXPECT_TRUE(is_socket(socket_in(server.state())));
  EXPECT_EQ(server.wait(server.submit({}, "true")), 0);
}

TEST(Serving, ClientsFindTheDefaultServerOrSayThatNoneRuns) {
  LiveServer server({.state = "quoin"});
  const Words nodes = {"env",          "-u",   "QUOIN_SERVER", "XDG_STATE_HOME=" + server.dir.root().string(),
                       quoin_binary(), "nodes"};
  EXPECT_THAT(run_program(nodes).out, HasSubstr("node2"));
  server.end_with(SIGKILL);
  expect_refusal(run_program(nodes), 1, "Start one with `quoin serve`");
}

TEST(Serving, RefusesBadInputWithItsCause) {
  const LiveServer server;
  expect_refusal(server.run({"submit", "--gpus", "9", "--", "true"}), 2,
                 "can never run here: a pod needs 9 GPUs");
  expect_refusal(server.run({"submit", "--needs", "disk=1", "--", "true"}), 2, "disk");
  expect_refusal(server.run({"submit", "--needs", "disk", "--", "true"}), 2, "is not NAME=AMOUNT");
  expect_refusal(server.run({"submit", "--time-limit", "soon", "--", "true"}), 2, "time_limit: 'soon'");
  expect_refusal(server.run({"submit", "--signal", "STOP", "--", "true"}), 2, "is not a stop signal");
  expect_refusal(server.run({"submit", "--"}), 2, "give the command");
  expect_refusal(server.run({"submit", "sleep", "1"}), 2, "two dashes are missing");
  expect_refusal(server.run({"wait", "12"}), 2, "there is no job 12");
  expect_refusal(server.run({"drain", "node 9/x"}), 2, "there is no node 'node 9/x'");
  expect_refusal(run_quoin({"jobs", "--server", "quoin.sock"}), 2, "unix:PATH or a URL");
  EXPECT_TRUE(server.client().jobs().empty());
}

TEST(Serving, TheApiAnswersBadRequestsAndCarriesOn) {
  const LiveServer server;
  HttpClient http(server.address());
  const auto expect_answer = [&](const HttpRequest& request, HttpStatus status, const std::string& cause) {
    const HttpResponse response = http.send(request).value();
    EXPECT_EQ(response.status, status) << response.body;
    EXPECT_THAT(from_json<Refusal>(response.body).error, HasSubstr(cause));
  };
  expect_answer({"POST", "/v1/jobs", "{"}, HttpStatus::bad_request, "not JSON");
  expect_answer({"POST", "/v1/jobs", "{}"}, HttpStatus::bad_request, "nothing to run");
  expect_answer({"POST", "/v1/jobs", R"({"launch": {"command": "ls"}})"}, HttpStatus::bad_request,
                "launch: command: expected an array");
  expect_answer({"POST", "/v1/jobs", R"({"request": {"gpu": "1"}})"}, HttpStatus::bad_request,
                "did you mean 'gpus'");
  expect_answer({"GET", "/v2/jobs"}, HttpStatus::not_found, "/v1");
  expect_answer({"DELETE", "/v1/nodes"}, HttpStatus::method_not_allowed, "DELETE");
  expect_answer({"GET", "/v1/jobs/" + text_of(server.submit({}, "true")) + "/logs?pod=1"},
                HttpStatus::bad_request, "pod");
}

TEST(Serving, ListsJobsAndNodesAsJsonWithoutEnvironments) {
  const LiveServer server;
  ASSERT_EQ(server.wait(server.submit({"--name", "done"}, "true")), 0);
  server.submit({"--gpus", "0.5"}, "after never");

  const std::string listing = server.run({"jobs", "--json"}).out;
  const json::array jobs = parse_json(listing).as_array();
  EXPECT_EQ(jobs.at(0).at("id"), 1);
  EXPECT_EQ(jobs.at(0).at("state"), "finished");
  EXPECT_EQ(jobs.at(1).at("state"), "running");
  EXPECT_EQ(jobs.at(1).at("attempts"), 1);
  EXPECT_EQ(decode<std::string>(jobs.at(1).at("user")) + "\n", run_program({"id", "-un"}).out);
  EXPECT_THAT(listing, Not(HasSubstr("PATH")));

  const json::array nodes = parse_json(server.run({"nodes", "--json"}).out).as_array();
  EXPECT_EQ(nodes.at(0).at("name"), "node1");
  EXPECT_EQ(nodes.at(0).at("state"), "ready");
  EXPECT_EQ(decode<MilliGpus>(nodes.at(0).at("gpus_held")), MilliGpus(500));
}

TEST(Serving, JsonIsValidUtf8WhateverAJobIsCalled) {
  const LiveServer server;
  const JobId id = server.submit({"--name", "a\xff"}, "printf %s '\xfe'");
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_EQ(server.logs(id), "\xfe");
  for (const std::string& text :
       {server.run({"jobs", "--json"}).out, HttpClient(server.address()).send({"GET", "/v1/jobs"})->body}) {
    EXPECT_THAT(text, HasSubstr("a\uFFFD"));
    EXPECT_EQ(text.find_first_of("\xfe\xff"), std::string::npos);
  }
}

TEST(Serving, ItsFolderIsPrivateHoweverItIsSpelled) {
  for (const char* spelling : {"new/state", "new/state/", "new/state/.//"}) {
    const LiveServer server({.state = spelling});
    EXPECT_EQ(status(server.state()).permissions(), std::filesystem::perms(geteuid() == 0 ? 0711 : 0700))
        << spelling;
  }
}

TEST(Serving, AClientWaitsForAServerThatIsStarting) {
  LiveServer server;
  for (const int signal : {SIGTERM, SIGKILL}) {  // The first removes the socket, and the second leaves it.
    server.end_with(signal);
    Background client({quoin_binary(), "submit", "--server", server.address(), "--", "true"},
                      server.dir.path("out"));
    std::this_thread::sleep_for(100ms);
    server.start();
    EXPECT_EQ(client.wait(), 0) << server.contents("out");
  }
  EXPECT_EQ(server.client().jobs().size(), 2);
}

TEST(Serving, ANodeRunsOnlySoManyPods) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  expect_refusal(server.run({"submit", "--gpus", "0", "--pods", "100000", "--", "true"}), 2,
                 "at most 256 pods each");

  server.submit({"--gpus", "0"}, "after never");
  const JobId crowd = server.submit({"--gpus", "0", "--pods", "256"}, "true");
  EXPECT_THAT(server.job(crowd).reason, HasSubstr("room for 255 of its 256 pods"));
  EXPECT_TRUE(server.client().nodes().at(0).resources.empty());
  server.client().cancel(crowd);
}

}  // namespace
}  // namespace quoin
