#include "live/supervised_pod.hpp"

namespace quoin {
namespace {

Path give_lease(SupervisedPod& pod, Duration length) {
  pod.program.lease = {.contact_file = pod.state / "contact", .length = length};
  return pod.program.lease->contact_file;
}

TEST(PodLease, LastsWhileItIsRenewedAndThenStopsThePodWithItsGrace) {
  SupervisedPod pod("trap 'touch told' TERM; touch started; while :; do sleep 0.01; done");
  pod.program.grace = 300ms;
  const Path contact = give_lease(pod, 1s);
  const auto renew = [&] { record_contact(contact, machine_uptime()); };
  pod.start();
  await("the start", [&] {
    renew();
    return exists(pod.open / "started");
  });
  const Duration first_lease_over = machine_uptime() + 1200ms;
  await("the first lease to pass", [&] {
    renew();
    return machine_uptime() > first_lease_over;
  });
  EXPECT_FALSE(exists(pod.open / "told"));

  const ProgramExit exit = pod.wait();
  EXPECT_THAT(exit.lost_because.value_or(""), HasSubstr("its lease ran out"));
  EXPECT_EQ(exit.status, 128 + SIGKILL);
  EXPECT_TRUE(exists(pod.open / "told"));
}

TEST(PodLease, StartsNothingOnAContactThatIsOldOrFromAnotherBoot) {
  const std::string old = fmt::format("{} {}", (machine_uptime() - 1s).count(), this_boot());
  const std::string other_boot = fmt::format("{} another-boot", (machine_uptime() + 1h).count());
  for (const std::string& contact : {old, other_boot, std::string()}) {
    SupervisedPod pod("touch ran");
    replace_file(give_lease(pod, 50ms), contact);
    EXPECT_TRUE(pod.run().lost_because) << contact;
    EXPECT_FALSE(exists(pod.open / "ran")) << contact;
  }
}

TEST(PodLease, IsCheckedAtSubmit) {
  const LiveServer server;
  EXPECT_THAT(server.run({"submit", "--lease", "soon", "--", "true"}).err, HasSubstr("--lease"));
  EXPECT_EQ(server.wait(server.submit({"--lease", "5m"}, "true")), 0);
}

}  // namespace
}  // namespace quoin
