#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

ReservationSet maintenance(Duration from, Duration until, const std::vector<std::string>& names = {}) {
  return {{.id = ReservationId(1),
           .nodes = names,
           .from = Time(from),
           .until = Time(until),
           .reason = "new driver"}};
}

ReservationSet kept_for(const std::string& user, Duration from, Duration until) {
  ReservationSet event = maintenance(from, until);
  event.reservation.users = {user};
  return event;
}

TEST(Reservations, LetInOnlyJobsThatAreSureToBeGone) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).tell(maintenance(2h, 3h));
  s.at(1h).submit(job("short").time_limit(59min).grace(1min));
  s.at(1h).submit(job("graceful").time_limit(59min).grace(61s));
  s.at(1h).submit(job("endless"));
  s.run_until(4h);

  EXPECT_EQ(s["short"].first_start(), 1h);
  EXPECT_EQ(s["graceful"].first_start(), 3h);
  EXPECT_EQ(s["endless"].first_start(), 3h);
  EXPECT_THAT(s.engine().reservations(s.now()), IsEmpty());
}

TEST(Reservations, FarOffIdleNothingAndKillNobody) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).tell(maintenance(72h, 73h));
  s.at(47h).submit(job("early"));
  s.at(48h).submit(job("late"));
  s.run_until(50h);
  EXPECT_THAT(s.engine().reservations(s.now()).at(0).running_on, ElementsAre(s["early"].id));
  s.run_until(80h);

  EXPECT_EQ(s["early"].first_start(), 47h);
  EXPECT_THAT(s["early"].stops, IsEmpty());
  EXPECT_EQ(s["late"].first_start(), 73h);
}

TEST(Reservations, StopJobsThatResumeInTimeForTheirOwners) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).tell(kept_for("ada", 2h, 4h));
  s.at(1h).submit(job("filler").gpus(8).checkpoints_every(10min).grace(5min).exits_within(5min));
  s.at(90min).submit(job("paper").by("ada").gpus(8).runs(1h));
  s.at(100min).restart();
  s.run_until(110min);
  EXPECT_THAT(s.engine().reservations(s.now()).at(0).to_be_stopped, ElementsAre(s["filler"].id));
  s.run_until(5h);

  EXPECT_THAT(s["filler"].stops, ElementsAre(Pair(115min, StopCause::reservation)));
  EXPECT_EQ(s["paper"].first_start(), 2h);
  EXPECT_THAT(s["filler"].starts, ElementsAre(1h, 4h));
}

TEST(Reservations, AdmitTheQueuesBelowTheirOwn) {
  Scenario s(
      cluster_of(nodes(1), {{.name = "lab"}, {.name = "vision", .parent = "lab"}, {.name = "speech"}}));
  ReservationSet event = maintenance(0s, 1h);
  event.reservation.queues = {"lab"};
  s.at(0s).tell(event);
  s.at(1s).submit(job("theirs").in("speech"));
  s.at(2s).submit(job("ours").in("vision"));
  s.run_until(2h);

  EXPECT_EQ(s["ours"].first_start(), 2s);
  EXPECT_EQ(s["theirs"].first_start(), 1h);
}

TEST(Reservations, LeaveOtherNodesInUseAndEndWhenRemoved) {
  Scenario s{nodes(2)};
  s.at(0s).tell(maintenance(0s, 10h, {"node1"}));
  s.at(1s).submit(job("gang").pods(2).gpus(8).priority(5));
  s.at(2s).submit(job("small").runs(10min));
  s.at(1h).tell(ReservationRemoved{ReservationId(1)});
  s.run_until(2h);

  EXPECT_EQ(s["small"].first_start(), 2s);
  EXPECT_THAT(s["small"].nodes(), ElementsAre(2));
  EXPECT_EQ(s["gang"].first_start(), 1h);
}

TEST(Reservations, HaveNobodyEvictedForAJobThatTheyWouldKeepOut) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).submit(job("low").gpus(8).preemptible().grace(10min).exits_within(10min));
  s.at(1s).tell(maintenance(2h, 3h));
  s.at(55min).submit(job("urgent").gpus(8).priority(9).time_limit(1h));
  s.run_until(4h);

  EXPECT_THAT(s["low"].stops, ElementsAre(Pair(3h, StopCause::preempted)));
}

TEST(Reservations, TakeBackTheNominationOfAJobThatCanNoLongerEndInTime) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).submit(job("blocker").gpus(4).time_limit(10h));
  s.at(1s).submit(job("big").gpus(8).priority(5).time_limit(5h));
  s.at(2s).submit(job("long").gpus(4).time_limit(20h).by("ada"));
  s.at(1h).tell(kept_for("ada", 2h, 30h));
  s.run_until(3h);

  EXPECT_EQ(s["long"].first_start(), 1h);
}

TEST(Reservations, AreNamedToThoseWhoWaitForThem) {
  Scenario s(cluster_of({nodes(1)}), kLiveDriver);
  s.at(0s).tell(maintenance(2h, 5h));
  s.at(1h).submit(job("train").time_limit(2h));
  s.run_until(1h);

  const auto why = s.why("train");
  EXPECT_THAT(why.reason, HasSubstr("reservation 1 for maintenance (new driver)"));
  EXPECT_THAT(why.reason, HasSubstr("ends in 4"));
  EXPECT_THAT(why.remedy, HasSubstr("time limit"));
  EXPECT_FALSE(why.never_fits());
  EXPECT_EQ(why.start, Time(5h));
}

TEST(Reservations, PutOffTheEstimateOfAJobThatWillBeBarredByItsTurn) {
  Scenario s(cluster_of({nodes(1)}, "backfill"), kLiveDriver);
  s.at(0s).tell(maintenance(5h, 6h));
  s.at(0s).submit(job("first").gpus(8).time_limit(4h));
  s.at(1s).submit(job("second").gpus(8).time_limit(2h));
  s.run_until(1min);
  EXPECT_EQ(s.why("second").start, Time(6h));
  s.run_until(7h);
  EXPECT_EQ(s["second"].first_start(), 6h);
}

}  // namespace
}  // namespace quoin
