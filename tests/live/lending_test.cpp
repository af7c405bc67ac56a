#include "codec/codec.hpp"
#include "live/live_agent.hpp"
#include "net/http_client.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;

const Words kLodger = {"--gpus", "1", "--checkpoint", "1m", "--gpu-memory", "16Gi"};

Words quick_to(const std::string& mode, Words flags = {"--emulate", "1x1"}) {
  flags.insert(flags.end(), {"--sample-every", "100ms", "--set", "usage=" + mode, "--set", "lend_after=0.2s",
                             "--set", "reclaim_after=2s"});
  return flags;
}

std::string loads(const std::string& level) { return "echo " + level + " >$QUOIN_EMULATED_GPU; "; }

JobUseView await_activity(const LiveServer& server, JobId job, const std::string& activity) {
  JobUseView use;
  await("the job to be " + activity, [&] {
    const std::optional<JobUseView> now = server.job(job).use;
    if (now) use = *now;
    return now && use.activity == activity;
  });
  return use;
}

TEST(LiveLending, AnIdleJobsGpuIsLentAndGivenBackWhenItWakes) {
  const LiveServer server({.flags = quick_to("lend")});
  const JobId owner = server.submit({}, loads("0") + "after wake; " + loads("1") + "after end");
  const JobId guest =
      server.submit(kLodger, "[ $QUOIN_ATTEMPT = 2 ] && exit; " + loads("0.9") + "after never");

  EXPECT_TRUE(await_activity(server, guest, "busy").guest);
  EXPECT_EQ(server.job(owner).use->gpus_used, 0);  // The guest's load is not laid on it.
  const NodeView node = server.client().nodes().at(0);
  EXPECT_EQ(node.gpus_held, kOneGpu);
  EXPECT_EQ(node.gpu_memory_held, node.gpu_memory);
  const GpuView& gpu = node.devices.at(0);
  EXPECT_THAT(gpu.jobs, ElementsAre(owner, guest));
  EXPECT_EQ(gpu.used, 0.9);
  EXPECT_EQ(gpu.memory_used, gibibytes(16));
  EXPECT_THAT(server.run({"jobs"}).out, AllOf(HasSubstr("idle for"), ContainsRegex("1 +0.9 .*a guest")));
  EXPECT_THAT(server.run({"why", text_of(guest)}).out, HasSubstr("1 allocated, 0.9 used (emulated load)"));

  server.create("wake");
  await("the guest to leave", [&] { return server.job(guest).state == JobState::waiting; });
  server.create("end");
  EXPECT_EQ(server.wait(guest), 0);
  EXPECT_EQ(server.job(owner).attempts, 1);
}

TEST(LiveLending, AJobThatReportsNothingOrNonsenseIsLeftAlone) {
  const LiveServer server({.flags = quick_to("reclaim", {"--emulate", "1x4"})});
  std::vector<JobId> unknown;
  for (const std::string& first : {std::string(), loads("7"), std::string("mkfifo $QUOIN_EMULATED_GPU; ")})
    unknown.push_back(server.submit({"--checkpoint", "1m"}, first + "after never"));
  const JobId idle = server.submit({"--checkpoint", "1m"}, loads("0") + "after never");
  const JobId guest = server.submit({"--gpus", "2", "--checkpoint", "1m", "--gpu-memory", "16Gi"}, "true");

  await("the idle job to be parked", [&] { return server.job(idle).held; });
  for (const JobId id : unknown) {
    const JobView job = server.job(id);
    EXPECT_EQ(job.attempts, 1);
    EXPECT_EQ(job.reason, "");
    EXPECT_EQ(job.use.value().activity, "unknown");
  }
  EXPECT_EQ(server.job(guest).attempts, 0);
}

TEST(LiveLending, AJobThatStaysIdleIsWarnedThenParkedUntilReleased) {
  const LiveServer server({.flags = quick_to("reclaim")});
  const JobId id =
      server.submit({"--checkpoint", "1m"}, "[ $QUOIN_ATTEMPT = 2 ] && exit; " + loads("0") + "after never");
  await("its warning", [&] { return server.run({"jobs"}).out.find("unless it wakes") != std::string::npos; });
  await("it to be parked", [&] { return server.job(id).held; });
  EXPECT_THAT(server.job(id).reason, HasSubstr("sat idle"));

  server.run({"release", text_of(id)});
  EXPECT_EQ(server.wait(id), 0);
}

TEST(LiveUse, IsKnownAgainAfterAReloadOrARestart) {
  LiveServer server({.flags = quick_to("observe")});
  const JobId id = server.submit({}, loads("0.5") + "after never");
  await_activity(server, id, "busy");
  kill(server.pid(), SIGHUP);
  await("the reload", [&] { return server.contents("server.log").find("reloaded") != std::string::npos; });
  EXPECT_EQ(server.job(id).use->activity, "busy");

  server.end_with(SIGKILL);
  server.start();
  EXPECT_EQ(await_activity(server, id, "busy").gpus_used, 0.5);
}

TEST(LiveUse, CrossesTheWireAndIsUnknownWhileItsAgentIsSilent) {
  HeadServer server;
  LiveAgent agent(server, "far", {"--emulate", "1x2", "--sample-every", "100ms"});
  const JobId id = server.submit({"--gpus", "2"}, loads("0.25") + "after never");
  EXPECT_EQ(await_activity(server, id, "busy").gpus_used, 0.5);

  agent.end_with(SIGKILL);
  EXPECT_EQ(await_activity(server, id, "unknown").gpus_used, std::nullopt);
  agent.start({"--sample-every", "100ms"});
  await_activity(server, id, "busy");

  server.end_with(SIGKILL);
  server.start();
  await_activity(server, id, "busy");
  const HttpResponse reply = HttpClient(server.address())
                                 .send({.method = "GET", .target = "/v1/jobs/" + text_of(id) + "/usage"})
                                 .value();
  const UsePoint latest = from_json<std::vector<UsePoint>>(reply.body).at(1);
  EXPECT_EQ(latest.gpus_used, 0.5);
  EXPECT_EQ(latest.gpu_memory_used, gibibytes(16));
}

TEST(LiveUse, AJobWhoseCpusAreFullWhileItsGpuIsNotIsStarved) {
  const LiveServer server({.flags = quick_to("observe")});
  const JobId id = server.submit({"--cpus", "0.01"}, loads("0.2") + "while :; do :; done");
  const JobUseView use = await_activity(server, id, "starved");
  EXPECT_EQ(use.starved_by, "cpus");
  EXPECT_GT(use.memory_used, Bytes());
  EXPECT_THAT(server.run({"why", text_of(id)}).out, HasSubstr("starved of cpus"));
}

TEST(LiveUse, SamplingFlagsAreChecked) {
  const TempDir dir;
  const auto refusal = [&](const std::string& flag, const std::string& value) {
    const ProgramResult result =
        run_quoin({"serve", "--state", dir.path("s"), "--emulate", "1x1", flag, value});
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_THAT(refusal("--sample-every", "99ms"), HasSubstr("at least 0.1s"));
  EXPECT_THAT(refusal("--dcgm-exporter", "none"), HasSubstr("emulated GPUs have no exporter"));
}

}  // namespace
}  // namespace quoin
