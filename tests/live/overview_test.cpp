#include "api/overview.hpp"

#include <gmock/gmock.h>

#include "cli/top/frame.hpp"
#include "codec/codec.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

JobView job_that_is(const std::string& activity, const std::string& user, int gpus, bool guest = false) {
  return {.id = JobId(gpus),
          .user = user,
          .state = JobState::running,
          .gpus = whole_gpus(gpus),
          .use = JobUseView{.activity = activity, .guest = guest, .idle_since = Time(1h)}};
}

NodeView untidy_node() {
  return {.name = "n1",
          .gpus = 6,
          .gpus_held = MilliGpus(1500),
          .devices = {{.held = kOneGpu, .jobs = {JobId(7)}, .used = 0.75, .signal = "SM activity"},
                      {.held = MilliGpus(500), .jobs = {JobId(8)}},
                      {.health = "gated", .health_note = "Xid 48"},
                      {.foreign_users = {"cy"}, .used = 0},
                      {.foreign_users = {"di"}},
                      {}}};
}

TEST(Overview, SetsEachGpusUseBesideWhatIsHeld) {
  const Overview overview = make_overview({.nodes = {untidy_node()}});

  EXPECT_THAT(overview.nodes.at(0).held, ElementsAre(100, 50, 0, 0, 0, 0));
  EXPECT_THAT(overview.nodes.at(0).used, ElementsAre(75, kNoReading, kNoReading, 0, kNoReading, kNoReading));
  EXPECT_EQ(overview.nodes.at(0).marks, "..gff.");
  EXPECT_THAT(overview.signals, ElementsAre("SM activity"));
  EXPECT_THAT(cli::top_frame(overview, {}),
              HasSubstr("6 GPUs: 1.5 allocated, 0.8 used, 1 held idle, 1 out of service"));
  EXPECT_THAT(cli::top_frame(overview, {}), HasSubstr("7#Xff.  ready; GPU 2: Xid 48; GPU 3: used by cy"));
}

TEST(Overview, KeepsEachDomainsNodesTogetherAndNeedsNoDevices) {
  const Overview overview = make_overview({.levels = {{"rack"}, {"hall"}},
                                           .nodes = {{.name = "a", .labels = {{"hall", "2"}, {"rack", "1"}}},
                                                     {.name = "b",
                                                      .gpus = 3,
                                                      .gpus_held = MilliGpus(1500),
                                                      .labels = {{"hall", "1"}, {"rack", "2"}}}}});

  EXPECT_THAT(overview.levels, ElementsAre("hall", "rack"));
  EXPECT_EQ(overview.nodes.at(0).name, "b");
  EXPECT_THAT(overview.nodes.at(0).held, ElementsAre(100, 50, 0));
}

TEST(Overview, ChargesIdleGpusToOwnersAndForeignUsersButNeverForWantOfAReading) {
  const Overview overview =
      make_overview({.now = Time(3h),
                     .nodes = {untidy_node()},
                     .running = {job_that_is("idle", "ada", 1), job_that_is("hung", "ada", 2),
                                 job_that_is("unknown", "bo", 4), job_that_is("idle", "bo", 5, true)}});

  ASSERT_EQ(overview.idle.size(), 2);
  EXPECT_EQ(overview.idle[0].user, "ada");
  EXPECT_DOUBLE_EQ(overview.idle[0].gpu_hours, 6);
  EXPECT_EQ(overview.idle[1].user, "cy");
  EXPECT_EQ(overview.totals.gpus_idle, whole_gpus(4));
}

TEST(Overview, StaysSmallAndFitsAScreenHoweverManyJobsThereAre) {
  OverviewFacts facts{.nodes = std::vector(100, untidy_node()), .jobs_waiting = 100'000};
  for (int job = 1; job <= 2'000; ++job)
    facts.running.push_back(job_that_is("idle", std::to_string(job), job));
  facts.first_waiting.assign(100, {.name = "\x1b[2J"});
  const Overview overview = make_overview(facts);

  EXPECT_LT(to_json(overview).size(), 64'000);
  EXPECT_EQ(overview.running.at(0).gpus, whole_gpus(2'000));
  const std::string frame = cli::top_frame(overview, {.columns = 80, .rows = 23});
  EXPECT_LE(std::ranges::count(frame, '\n'), 23);
  EXPECT_THAT(frame, testing::AllOf(HasSubstr("... and 99,998 more"), HasSubstr("HELD IDLE BY")));
  EXPECT_EQ(frame.find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace quoin
