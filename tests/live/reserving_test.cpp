#include "live/live_server.hpp"

namespace quoin {
namespace {

using testing::AllOf;
using testing::IsEmpty;

TEST(Reserve, KeepsJobsOffThroughARestartUntilItIsRemoved) {
  LiveServer server({.flags = {"--emulate", "1x2"}});
  const JobId running = server.submit({}, "after never");
  const ProgramResult made =
      server.run({"reserve", "--nodes", "node1", "--from", "now", "--for", "2h", "--reason", "new driver"});
  EXPECT_THAT(made.out, AllOf(HasSubstr("Reservation 1 keeps node1 for maintenance"),
                              HasSubstr("left to run unless cancelled: " + text_of(running))));
  const JobId kept_off = server.submit({}, "true");

  server.end_with(SIGKILL);
  server.start();
  EXPECT_THAT(server.run({"reservations"}).out, HasSubstr("new driver"));
  EXPECT_THAT(server.run({"why", text_of(kept_off)}).out,
              HasSubstr("reservation 1 for maintenance (new driver)"));
  EXPECT_EQ(server.job(kept_off).expected_start, server.client().reservations().at(0).reservation.until);
  EXPECT_EQ(server.job(running).state, JobState::running);

  EXPECT_EQ(server.run({"unreserve", "1"}).status, 0);
  EXPECT_EQ(server.wait(kept_off), 0);
  server.end_with(SIGKILL);
  server.start();
  EXPECT_THAT(server.client().reservations(), IsEmpty());
  EXPECT_EQ(server.client().reserve({.nodes = "all", .length = 1h}).reservation.id, ReservationId(2));
}

TEST(Reserve, OutlastsAReloadOfTheClusterFile) {
  const TempDir files;
  const LiveServer server(
      {.flags = {"--emulate", "1x2", "--cluster", files.write("cluster.yaml", "policy: {grace: 5s}\n")}});
  server.client().reserve({.nodes = "all", .length = 1h});
  server.client().reload();

  EXPECT_THAT(server.client().why(server.submit({}, "true")).reason, HasSubstr("reservation 1"));
}

TEST(Reserve, StopsAJobThatResumesAndEndsByItself) {
  const LiveServer server;
  const JobId id = server.submit({"--checkpoint", "1m"}, "test -e ran && exit 0; touch ran; after never");
  server.await_file("ran");
  const ReservationSummary made = server.client().reserve({.nodes = "all", .length = 500ms});

  EXPECT_THAT(made.to_be_stopped, testing::ElementsAre(id));
  EXPECT_EQ(server.wait(id), 0);
  EXPECT_GE(server.job(id).started, made.reservation.until);
  EXPECT_THAT(server.client().reservations(), IsEmpty());
}

TEST(Reserve, ReadsATimeWithoutAZoneAsLocal) {
  const LiveServer server;
  const ProgramResult made =
      run_program({"/usr/bin/env", "TZ=JST-9", quoin_binary(), "reserve", "--server", server.address(),
                   "--nodes", "all", "--from", "2100-01-01 09:00", "--until", "2100-01-01T02:00:00Z"});

  EXPECT_THAT(made.out, HasSubstr("from 2100-01-01 09:00 JST until 2100-01-01 11:00 JST")) << made.err;
  EXPECT_EQ(server.client().reservations().at(0).reservation.from, Time(4'102'444'800s));
}

TEST(Reserve, ReadsTheLocalZonesAbbreviationAsLocal) {
  const LiveServer server;
  const ProgramResult made =
      run_program({"/usr/bin/env", "TZ=Asia/Manila", quoin_binary(), "reserve", "--server", server.address(),
                   "--nodes", "all", "--from", "2100-01-01 08:00 PST", "--until", "2100-01-01 11:00 JST"});

  EXPECT_THAT(made.out, HasSubstr("from 2100-01-01 08:00 PST until 2100-01-01 10:00 PST")) << made.err;
}

TEST(Reserve, RefusesMistakesAndNamesThem) {
  const LiveServer server;
  server.client().reserve({.nodes = "node2", .length = 1h, .users = {"ada"}});
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"--nodes", "node[1-3]", "--from", "now", "--for", "1h"}, "node3"},
      {{"--nodes", "all", "--from", "now"}, "--until or --for"},
      {{"--nodes", "all", "--from", "14:00:00", "--for", "1h"}, "not a date"},
      {{"--nodes", "all", "--from", "2001-01-01", "--for", "1h"}, "over already"},
      {{"--nodes", "all", "--from", "2100-01-02", "--until", "2100-01-01"}, "must end after it begins"},
      {{"--nodes", "all", "--from", "now", "--for", "1h", "--user", "bo"}, "overlaps reservation 1"}};
  for (auto [words, cause] : mistakes) {
    words.insert(words.begin(), "reserve");
    const ProgramResult result = server.run(words);
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_THAT(server.run({"unreserve", "7"}).err, HasSubstr("no reservation 7"));
  EXPECT_EQ(server.client().reservations().size(), 1);
}

TEST(Reserve, OneThatEndsAsItIsStoredHarmsNothing) {
  const LiveServer server;
  for (int round = 0; round < 5; ++round) {
    EXPECT_LT(server.run({"reserve", "--nodes", "all", "--from", "now", "--for", "0.001"}).status, 3);
    ASSERT_EQ(server.run({"nodes"}).status, 0);
  }
}

}  // namespace
}  // namespace quoin
