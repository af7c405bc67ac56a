#include "codec/codec.hpp"
#include "live/live_server.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

TEST(Why, TellsWhatHoldsAJobBackAndWhenItShouldStart) {
  const LiveServer server({.flags = {"--emulate", "1x2"}});
  const JobId running = server.submit({"--time-limit", "10m"}, "after never");
  const JobId waiting = server.submit({"--gpus", "2"}, "true");

  EXPECT_THAT(server.run({"why", text_of(waiting)}).out,
              AllOf(HasSubstr("Job 2 is waiting"), HasSubstr("a pod needs 2 GPUs"),
                    HasSubstr("What would help"), HasSubstr("probably in "), HasSubstr("Forecast run time")));
  const auto why = from_json<WhyView>(server.run({"why", text_of(waiting), "--json"}).out);
  ASSERT_TRUE(why.expected_start);
  EXPECT_LE(*why.expected_start, *server.job(running).started + 10min + 1s);
  EXPECT_EQ(server.job(waiting).expected_start, why.expected_start);
  EXPECT_THAT(server.run({"jobs"}).out, AllOf(HasSubstr("STARTS"), ContainsRegex("waiting .* in [0-9]")));
}

TEST(Why, AdmitsWhenAStartCannotBeTold) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  server.run({"drain", "node1"});
  const JobId id = server.submit({}, "true");
  EXPECT_THAT(server.run({"why", text_of(id)}).out, AllOf(HasSubstr("drained"), HasSubstr("cannot be told")));
  server.run({"cancel", text_of(id)});
  EXPECT_THAT(server.run({"why", text_of(id)}).out, HasSubstr("was cancelled before it started"));
}

TEST(Why, NamesADrainedNodeInWordsAndAsData) {
  const LiveServer server({.flags = {"--emulate", "2x4"}});
  server.run({"drain", "node1", "--reason", "reboot"});
  const JobId id = server.submit({"--pods", "2", "--gpus", "4"}, "true");

  EXPECT_THAT(server.run({"why", text_of(id)}).out,
              AllOf(HasSubstr("node1 is drained (reboot)"), HasSubstr("resuming node1")));
  const json::value cause = parse_json(R"({"kind": "nodes_out", "would_fit_now": true,
      "nodes": [{"name": "node1", "state": "drained", "reason": "reboot"}]})");
  EXPECT_EQ(parse_json(server.run({"why", text_of(id), "--json"}).out).at("cause"), cause);
  EXPECT_EQ(parse_json(server.run({"jobs", "--json"}).out).at(0).at("cause"), cause);
}

TEST(Why, GivesAShortageInTheUnitsOfTheRequest) {
  const LiveServer server({.flags = {"--emulate", "1x2"}});
  server.submit({}, "after never");
  const JobId id = server.submit({"--gpus", "2"}, "true");

  const json::value cause = parse_json(server.client().why(id).cause.text);
  EXPECT_EQ(cause.at("kind"), "nominated");
  EXPECT_EQ(cause.at_pointer("/shortage/resource"), "gpus");
  EXPECT_EQ(cause.at_pointer("/shortage/needed"), 2);
  EXPECT_EQ(cause.at_pointer("/shortage/available"), 1);
}

TEST(Why, TellsAnEvictedJobForWhom) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  const JobId low = server.submit({"--preemptible", "yes"}, "after never");
  const JobId urgent = server.submit({"--priority", "10"}, "after never");
  await("the urgent job to start", [&] { return server.job(urgent).state == JobState::running; });

  EXPECT_THAT(server.job(low).reason, HasSubstr("it was evicted to make room for job 2"));
  EXPECT_EQ(parse_json(server.client().why(low).eviction.text),
            parse_json(R"({"kind": "stopped", "by": "preempted", "for_job": 2})"));
}

TEST(Why, HasWordsForJobsThatRunOrHaveEnded) {
  const LiveServer server;
  const JobId id = server.submit({}, "after go; exit 3");
  EXPECT_THAT(server.run({"why", text_of(id)}).out, HasSubstr("nothing holds it back"));
  server.create("go");
  ASSERT_EQ(server.wait(id), 3);
  EXPECT_THAT(server.run({"why", text_of(id)}).out,
              AllOf(HasSubstr("Job 1 failed"), HasSubstr("status 3"), testing::Not(HasSubstr("Forecast"))));
  EXPECT_EQ(server.client().why(id).run_time_p50, std::nullopt);
  EXPECT_EQ(server.run({"why", "7"}).status, 2);
}

TEST(LiveQueues, AreShownAsATreeWithWhatTheyHoldAndWant) {
  const TempDir files;
  const LiveServer server(
      {.flags = {"--emulate",
                 files.write("cluster.yaml",
                             "nodes:\n  - {names: gpu1, gpus: 8}\n"
                             "queues:\n  - {name: research, guarantee: 4, limit: 6, weight: 2.5}\n"
                             "  - {name: vision, parent: research, guarantee: 2}\n")}});
  server.submit({"--queue", "vision", "--gpus", "4"}, "after never");
  server.submit({"--queue", "vision", "--gpus", "3"}, "true");

  EXPECT_THAT(server.run({"queues"}).out, AllOf(ContainsRegex("\nresearch +4 +6 +2.5 +4 +1 job, 3 GPUs"),
                                                ContainsRegex("\n  vision +2 +- +1 +4 ")));
  const auto view = from_json<QueuesView>(server.run({"queues", "--json"}).out);
  EXPECT_EQ(view.queues.at(1).parent, "research");
  EXPECT_GT(view.queues.at(1).gpu_hours_received, 0);
  EXPECT_EQ(server.run({"submit", "--queue", "speech", "--", "true"}).status, 2);
}

TEST(Learning, SurvivesARestart) {
  LiveServer server;
  const auto run_one = [&] {
    const JobId id = server.submit({"--name", "quick", "--hold"}, "true");
    const Duration forecast = server.client().why(id).run_time_p50.value();
    server.run({"release", text_of(id)});
    EXPECT_EQ(server.wait(id), 0);
    return forecast;
  };
  const Duration unlearned = run_one();
  server.end_with(SIGKILL);  // The first end is stored at once,
  server.start();
  EXPECT_EQ(server.client().queues().prediction_error.jobs, 1);

  for (int count = 0; count < 5; ++count) run_one();
  server.end_with(SIGTERM);  // and those in the minute after one at a clean exit.
  server.start();
  EXPECT_THAT(server.run({"queues"}).out, HasSubstr("Over 6 ended jobs"));
  EXPECT_LT(run_one(), unlearned / 10);
}

}  // namespace
}  // namespace quoin
