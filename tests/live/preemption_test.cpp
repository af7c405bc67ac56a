#include "live/live_server.hpp"

namespace quoin {
namespace {

TEST(LivePreemption, AJobSavesOnItsSignalAndResumesFromItsFile) {
  const LiveServer server({.flags = {"--emulate", "1x2"}});
  const JobId low =
      server.submit({"--gpus", "2", "--checkpoint", "10m", "--signal", "USR1"},
                    "[ ! -e saved ] || { echo attempt $QUOIN_ATTEMPT read $(cat saved) >>story; exit; }; "
                    "trap 'after slow-disk; echo step 41 >saved; echo saved >>story; exit 0' USR1; touch "
                    "ready; after never");
  server.await_file("ready");
  const JobId high = server.submit({"--priority", "1"}, "echo urgent >>story");

  EXPECT_EQ(server.job(low).reason, "stopping: preempted for job 2");
  EXPECT_EQ(server.job(high).state, JobState::waiting);
  server.create("slow-disk");
  EXPECT_EQ(server.wait(low), 0);
  EXPECT_EQ(server.contents("story"), "saved\nurgent\nattempt 2 read step 41\n");
}

TEST(LivePreemption, AJobThatIgnoresTheSignalIsKilledAfterItsGraceAndQueuesAgain) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  const JobId low = server.submit({"--preemptible", "yes", "--grace", "0.3"},
                                  "[ $QUOIN_ATTEMPT = 2 ] || { trap '' TERM; touch ready; after never; }");
  server.await_file("ready");
  const JobId high = server.submit({"--priority", "1"}, "true");

  EXPECT_EQ(server.wait(low), 0);
  EXPECT_GE(*server.job(high).started - server.job(high).submitted, 300ms);
  EXPECT_THAT(server.logs(low), HasSubstr("the grace period is over"));
}

TEST(LivePreemption, AJobThatWillNotQueueAgainFailsAsPreempted) {
  const LiveServer server({.flags = {"--emulate", "1x1"}});
  const JobId low = server.submit({"--preemptible", "yes", "--no-requeue"}, "after never");
  server.submit({"--priority", "1"}, "true");
  EXPECT_NE(server.wait(low), 0);
  EXPECT_EQ(server.job(low).reason, "preempted for job 2");
}

TEST(LivePreemption, FreedGpusStayHeldAcrossARestart) {
  LiveServer server({.flags = {"--emulate", "1x2"}});
  server.submit({"--preemptible", "yes"},
                "[ $QUOIN_ATTEMPT = 2 ] || { trap '' TERM; touch ready; after go; }");
  server.await_file("ready");
  const JobId high = server.submit({"--gpus", "2", "--priority", "1"}, "true");
  server.end_with(SIGKILL);
  server.start();

  const JobId small = server.submit({}, "true");
  EXPECT_THAT(server.job(high).reason, HasSubstr("being stopped to make room"));
  EXPECT_THAT(server.job(small).reason, HasSubstr("held for job 2"));
  server.create("go");
  EXPECT_EQ(server.wait(small), 0);
  EXPECT_LE(*server.job(high).ended, *server.job(small).ended);
}

}  // namespace
}  // namespace quoin
