#include "kube/client/election.hpp"

#include "kube/client_fixture.hpp"

namespace quoin {
namespace {

class KubeElection : public KubeClientTest {
 protected:
  struct Candidate {
    std::optional<kube::ApiServer> api;
    std::optional<kube::Election> election;
    bool lost_lease = false;

    [[nodiscard]] bool leads() const { return election->leads(); }
  };

  Candidate& stand(const std::string& identity, Duration lease) {
    Candidate& candidate = candidates_[identity];
    candidate.api.emplace(loop_, options_for(as_admin()));
    const std::string path = path_of("");
    const std::string in_namespace = std::filesystem::path(path).parent_path().filename();
    candidate.election.emplace(loop_, *candidate.api,
                               kube::ElectionOptions{.lease_namespace = in_namespace,
                                                     .lease_name = "quoin",
                                                     .identity = identity,
                                                     .lease = lease,
                                                     .on_lost_lease = [&] { candidate.lost_lease = true; },
                                                     .log = logger()});
    return candidate;
  }
  [[nodiscard]] std::string lease_path() const {
    return path_of("leases/quoin", "/apis/coordination.k8s.io/v1");
  }

  std::map<std::string, Candidate> candidates_;
};

TEST_F(KubeElection, OnlyTheLeaderWritesAndResigningHandsOver) {
  Candidate& first = stand("first", 10min);
  run_until("a leader", [&] { return first.leads(); });
  Candidate& second = stand("second", 3s);
  run_until("a standby", [&] { return log_.find("first holds the Lease") != std::string::npos; });
  EXPECT_TRUE(ask(*first.api, new_config_map("a")).ok());
  EXPECT_THAT(ask(*second.api, new_config_map("b")).message(), testing::HasSubstr("does not lead"));

  bool resigned = false;
  first.election->resign([&] { resigned = true; });
  EXPECT_FALSE(first.leads());
  run_until("the next leader", [&] { return resigned && second.leads(); });
  EXPECT_FALSE(ask(*first.api, new_config_map("c")).ok());
  EXPECT_EQ(admin().get(lease_path()).at("spec").at("leaseTransitions"), 1);
}

TEST_F(KubeElection, ALeaderLastsWhileItRenewsAndNoLonger) {
  Candidate& first = stand("first", 2s);
  run_until("a leader", [&] { return first.leads(); });
  Candidate& second = stand("second", 2s);
  std::set<std::string> renewals;
  run_until("renewals that outlast one lease", [&] {
    renewals.insert(string_at(admin().get(lease_path()), "/spec/renewTime"));
    return renewals.size() > 8 || second.leads();
  });
  EXPECT_FALSE(second.leads());
  first.election.reset();
  run_until("the next leader", [&] { return second.leads(); });
  EXPECT_THAT(ask(*first.api, new_config_map("a")).message(), testing::HasSubstr("does not lead"));
}

TEST_F(KubeElection, ALeaderWhoseLeaseIsTakenStopsLeading) {
  Candidate& first = stand("first", 3s);
  run_until("a leader", [&] { return first.leads(); });
  admin().patch(lease_path(), {{"spec", {{"holderIdentity", "usurper"}}}});
  run_until("the news", [&] { return first.lost_lease; });
  EXPECT_FALSE(first.leads());
  EXPECT_FALSE(ask(*first.api, new_config_map("a")).ok());
  EXPECT_EQ(string_at(admin().get(lease_path()), "/spec/holderIdentity"), "usurper");
}

}  // namespace
}  // namespace quoin
