#include "server/refused_starts.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace quoin {
namespace {

constexpr NodeId kRefuser(0);

class Refusing : public testing::Test {
 protected:
  bool refuse(int job, Duration at, const std::string& missing_account = "", int pod = 0) {
    const PodEnd end{
        .outcome = PodOutcome::refused, .reason = "no", .lacks_account = !missing_account.empty()};
    return starts.note_refusal(kRefuser, {.job = JobId(job), .attempt = 1, .pod = pod}, end, missing_account,
                               Time(24h + at));
  }

  server::RefusedStarts starts;
};

TEST_F(Refusing, GatesForAWhileAndAgainAtTheNextRefusal) {
  EXPECT_FALSE(refuse(1, 0s) || refuse(2, 0s));
  EXPECT_TRUE(refuse(3, 0s));
  EXPECT_TRUE(starts.lift_due_gates(Time(24h + 9min)).empty());
  EXPECT_EQ(starts.lift_due_gates(Time(24h + 10min)), std::vector{kRefuser});
  EXPECT_EQ(starts.gate_on(kRefuser), std::nullopt);
  EXPECT_TRUE(refuse(4, 11min));
}

TEST_F(Refusing, OneGangOrOneMissingAccountGatesNothing) {
  for (int pod = 0; pod < 8; ++pod) EXPECT_FALSE(refuse(1, 0s, "", pod));
  for (int job = 2; job < 9; ++job) EXPECT_FALSE(refuse(job, 0s, "ann"));
  EXPECT_TRUE(refuse(9, 0s, "bob"));
}

TEST_F(Refusing, OnlyALaterStartOrAQuietHourEndsTheRow) {
  refuse(1, 0s);
  refuse(2, 0s);
  starts.note_start(kRefuser, Time(24h + 1s));
  EXPECT_FALSE(refuse(3, 2s) || refuse(4, 2s) || refuse(5, 2h) || refuse(6, 2h));
  starts.note_start(kRefuser, Time(24h));
  EXPECT_TRUE(refuse(7, 2h));
}

}  // namespace
}  // namespace quoin
