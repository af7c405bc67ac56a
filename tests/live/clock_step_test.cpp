#include <algorithm>
#include <optional>
#include <string>
#include <thread>

#include "live/wrong_clock.hpp"

namespace quoin {
namespace {

Time servers_time(const LiveServer& server) { return server.job(server.submit({}, "true")).submitted; }

void expect_on_time(const LiveServer& server) { EXPECT_LT(servers_time(server), wall_clock_now() + 1min); }

TEST(ClockStep, ABriefOneEndsNoJobDropsNoReservationAndIsGoneAfterwards) {
  const WrongClock clock;
  LiveServer server({.variables = clock.variables()});
  const JobId id = server.submit({"--time-limit", "1h"}, "touch ready; after go");
  server.await_file("ready");
  ASSERT_EQ(server.run({"reserve", "--nodes", "node2", "--from", "now", "--for", "30m"}).status, 0);

  clock.set(2h);
  expect_on_time(server);
  server.end_with(SIGKILL);
  server.start();
  expect_on_time(server);
  clock.set(0s);

  EXPECT_EQ(server.client().reservations().size(), 1);
  server.create("go");
  EXPECT_EQ(server.wait(id), 0);
}

TEST(ClockStep, ALastingOneIsFollowedAndCostsNoJobItsTime) {
  const WrongClock clock;
  const LiveServer server({.variables = clock.variables()});
  const JobId id = server.submit({"--time-limit", "1h"}, "touch ready; after go");
  server.await_file("ready");

  std::chrono::seconds passed{};
  await("the server to follow", [&] {
    clock.set(48h, std::min<std::chrono::seconds>(passed += 3min, 40min));
    std::this_thread::sleep_for(300ms);
    return server.contents("server.log").find("now follows it") != std::string::npos;
  });

  EXPECT_GT(servers_time(server), wall_clock_now() + 48h);
  server.create("go");
  EXPECT_EQ(server.wait(id), 0);
}

TEST(ClockStep, FreezesNoReading) {
  const WrongClock clock;
  const LiveServer server(
      {.flags = {"--emulate", "1x1", "--sample-every", "0.1"}, .variables = clock.variables()});
  const JobId id = server.submit(
      {}, "after step; echo 0.2 >$QUOIN_EMULATED_GPU; after back; echo 1 >$QUOIN_EMULATED_GPU; after never");
  const auto await_use = [&](double gpus) {
    await("a reading", [&] {
      const std::optional<JobUseView> use = server.job(id).use;
      return use && use->gpus_used == gpus;
    });
  };

  clock.set(2h);
  server.create("step");
  await_use(0.2);
  clock.set(0s);
  server.create("back");
  await_use(1);
}

}  // namespace
}  // namespace quoin
