#include <boost/json/parse.hpp>

#include "kube/fixture.hpp"

namespace quoin {
namespace {

// An admission policy refuses to bind the gang's last member, so that the leader dies at a known point.
class KubeKilledLeader : public KubeTest {
 protected:
  void kill_leader_in_mid_gang() {
    add_rack("a", 4);
    add(4, PodManifest("train").gpus(8).gang_of(4));
    refuse_last_member();
    start_quoin({"--lease", "3s"});
    until("part of the gang", [&] { return bound("train") > 0; });
    kill_quoin();
    admin().remove(kPolicyBindings);
    admin().remove(kPolicies);
    until("the policy to lapse", [&] { return could_bind_last_member(); });
    ASSERT_LT(bound("train"), 4);
  }

 private:
  static constexpr const char* kPolicies =
      "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
  static constexpr const char* kPolicyBindings =
      "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

  void refuse_last_member() {
    admin().post(kPolicies, boost::json::parse(R"({"metadata": {"name": "last"}, "spec": {
        "matchConstraints": {"resourceRules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/binding"]}]},
        "validations": [{"expression": "request.name != 'train-3'"}]}})"));
    admin().post(kPolicyBindings, boost::json::parse(R"({"metadata": {"name": "last"},
        "spec": {"policyName": "last", "validationActions": ["Deny"]}})"));
    until("the policy to hold", [&] { return !could_bind_last_member(); });
  }

  bool could_bind_last_member() {
    return admin()
        .send("POST", path_of("pods/train-3/binding?dryRun=All"), binding_manifest("train-3", "a1"))
        .ok();
  }
};

TEST_F(KubeKilledLeader, ItsSuccessorFinishesTheGang) {
  kill_leader_in_mid_gang();
  add(PodManifest("rival").gpus(8));

  start_quoin({"--lease", "3s"});
  until_running("train", 4);

  EXPECT_EQ(bound("rival"), 0);
}

TEST_F(KubeKilledLeader, ItsSuccessorRollsBackAGangThatNoLongerFits) {
  kill_leader_in_mid_gang();
  const std::set<std::string> taken = nodes_of("train");
  for (const std::string node : {"a1", "a2", "a3", "a4"}) {
    if (!taken.contains(node)) add(PodManifest("tenant-" + node).foreign_on(node));
  }

  start_quoin({"--lease", "3s", "--gang-patience", "1s"});
  until("the half gang to go", [&] { return bound("train") == 0; });

  EXPECT_EQ(running("tenant"), 4 - std::ssize(taken));
}

using KubeOutage = KubeTest;

TEST_F(KubeOutage, SchedulingGoesOnAfterTheApiServerRestarts) {
  add_rack("a", 1);
  start_quoin({"--lease", "120s"});
  add(PodManifest("before").gpus(8));
  until_running("before", 1);

  plane().stop_api_server();
  plane().start_api_server();
  admin().remove(path_of("pods/before"));
  add(PodManifest("after").gpus(8));

  until_running("after", 1);
}

}  // namespace
}  // namespace quoin
