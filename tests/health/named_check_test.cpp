#include <gmock/gmock.h>

#include "support/scenario.hpp"

namespace quoin {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST(NamedCheck, GatesThroughABreakerOfItsOwnAndLiftsOnlyItsOwnGates) {
  Scenario s{nodes(4)};
  const auto fail = [&](int node, const char* check) {
    s.tell(
        CheckFailed{NodeId(node - 1), {.check = check, .action = XidAction::gate_node, .evidence = check}});
  };
  s.at(0s);
  for (const int node : {1, 1, 2}) fail(node, "mounts");
  EXPECT_THAT(s.gates(1), SizeIs(1));
  EXPECT_THAT(s.gates(2), IsEmpty());
  EXPECT_THAT(s.open_breakers(), ElementsAre(HasSubstr("the check 'mounts' gated 8 of 32")));

  fail(1, "fans");
  s.tell(CheckCleared{NodeId(0), "mounts"});
  EXPECT_THAT(s.gates(1), ElementsAre(testing::Field(&Gate::check, "fans")));
  fail(2, "mounts");
  EXPECT_THAT(s.gates(2), SizeIs(1));
}

}  // namespace
}  // namespace quoin
