#include "codec/codec.hpp"
#include "live/live_server.hpp"
#include "net/http_client.hpp"

namespace quoin {
namespace {

Words with_queue(const TempDir& dir, const std::string& keys) {
  return {"--emulate", "1x2",       "--sample-every",
          "100ms",     "--cluster", dir.write("cluster.yaml", "queues: [{name: default, " + keys + "}]\n")};
}

TEST(LiveLimits, RefuseASubmitOrAnArrayThatWouldLeaveTooManyWaiting) {
  const TempDir dir;
  LiveServer server({.flags = with_queue(dir, "waiting_jobs_per_user: 3")});
  const auto refusal = [&](const std::string& array) {
    const ProgramResult result = server.run({"submit", "--hold", "--array", array, "--", "true"});
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  server.submit({}, "after never");
  EXPECT_THAT(refusal("1-4"),
              HasSubstr("3 waiting jobs (waiting_jobs_per_user), and this array has 4 tasks"));
  const JobId held = server.submit({"--hold", "--array", "1-2"}, "true");
  EXPECT_THAT(refusal("1-2"), HasSubstr("has 2; submit these 2 when"));

  const Submission last{.launch = {.command = {"true"}}, .key = "last", .hold = true};
  const JobId taken = server.client().submit(last).id;
  EXPECT_EQ(server.client().submit(last).id, taken) << "asking again is no new job";
  server.end_with(SIGKILL);
  server.start();
  EXPECT_THAT(refusal("1-1"), HasSubstr("has 3; submit this one when"));
  EXPECT_EQ(server.client().jobs().size(), 4);

  server.client().cancel(held);
  EXPECT_EQ(server.wait(server.submit({}, "true")), 0);
}

TEST(LiveLimits, EndAnIdleJobAfterAWarningAndSayWhy) {
  const TempDir dir;
  LiveServer server({.flags = with_queue(dir, "max_idle_time: 6s")});
  const JobId unmeasured = server.submit({}, "after never");
  const JobId idle = server.submit({}, "trap 'exit 0' TERM; echo 0 >$QUOIN_EMULATED_GPU; after never");

  await("the warning", [&] { return server.run({"jobs"}).out.find("ended in") != std::string::npos; });
  EXPECT_EQ(server.wait(idle), 1);
  server.end_with(SIGKILL);
  server.start();

  for (const Words& command : {Words{"jobs"}, Words{"why", text_of(idle)}})
    EXPECT_THAT(server.run(command).out, HasSubstr("its GPUs were idle for its queue's max_idle_time"));
  EXPECT_THAT(server.run({"why", text_of(idle), "--json"}).out, HasSubstr(R"("by": "idle_limit")"));
  EXPECT_EQ(server.job(unmeasured).state, JobState::running);
}

TEST(LiveLimits, RefuseTextsAndListsThatAreTooLongToKeep) {
  const LiveServer server;
  const std::string text(5000, 'x');
  const auto submit = [](Submission submission) {
    submission.launch.command = {"true"};
    return HttpRequest{"POST", "/v1/jobs", to_json(submission)};
  };
  const auto reserve = [](const Words& users) {
    return HttpRequest{"POST", "/v1/reservations",
                       to_json(ReservationRequest{.nodes = "all", .length = 1h, .users = users})};
  };
  Submission needy;
  for (int need = 0; need < 65; ++need) needy.request["needs." + std::to_string(need)] = "1";
  const std::vector<std::pair<HttpRequest, std::string>> cases = {
      {submit(needy), "at most 64 named resources"},
      {submit({.request = {{"needs." + text, "1"}}}), "at most 512 bytes"},
      {submit({.request = {{"gpu_model", text}}}), "longer than 4,096 bytes"},
      {submit({.request = {{"topology", text}}}), "topology have at most 256 bytes"},
      {submit({.key = text}), "key: it has at most 256 bytes"},
      {reserve({text}), "at most 256 bytes"},
      {reserve(Words(10'001, "ada")), "at most 10000 users"},
      {{"POST", "/v1/nodes/node1/drain", to_json(NodeChange{text})}, "longer than 4096 bytes"}};
  for (const auto& [request, cause] : cases) {
    const HttpResponse response = HttpClient(server.address()).send(request).value();
    EXPECT_EQ(response.status, HttpStatus::bad_request) << cause;
    EXPECT_THAT(response.body, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace quoin
