#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <filesystem>

#include "kube/fixture.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

class KubeShadow : public KubeTest {
 protected:
  // Of the writes that some value of the chart grants, those that the release's account may make.
  Words writes_of(const std::string& release) {
    const std::vector<boost::json::object> writes = {
        {{"verb", "create"}, {"resource", "pods"}, {"subresource", "binding"}},
        {{"verb", "patch"}, {"resource", "pods"}, {"subresource", "status"}},
        {{"verb", "create"}, {"resource", "pods"}, {"subresource", "eviction"}},
        {{"verb", "patch"}, {"resource", "nodes"}},
        {{"verb", "create"}, {"resource", "events"}, {"group", "events.k8s.io"}},
        {{"verb", "create"},
         {"resource", "leases"},
         {"group", "coordination.k8s.io"},
         {"namespace", release}},
        {{"verb", "create"}, {"resource", "configmaps"}, {"namespace", release}}};
    const std::string user = fmt::format("system:serviceaccount:{0}:{0}", release);
    Words allowed;
    for (const boost::json::object& write : writes) {
      const boost::json::value review =
          admin().post("/apis/authorization.k8s.io/v1/subjectaccessreviews",
                       {{"spec", {{"user", user}, {"resourceAttributes", write}}}});
      if (review.at("status").at("allowed").as_bool())
        allowed.push_back(string_at(write, write.contains("subresource") ? "/subresource" : "/resource"));
    }
    return allowed;
  }

  [[nodiscard]] std::string recorded(const std::string& file) const { return dir().path("record/" + file); }
};

TEST_F(KubeShadow, EachValueOfTheChartAddsOnlyItsOwnRights) {
  plane().install_chart("pilot", "replicas=1");
  plane().install_chart("evicting", "shadow=false,evict=true,flowSchema.enabled=true");
  plane().install_chart("tainting", "shadow=false,taint=true,cluster.policy.grace=2m");
  until("the rights to hold", [&] { return writes_of("tainting").size() >= 6; });
  EXPECT_THAT(writes_of("pilot"), ElementsAre());
  EXPECT_THAT(writes_of("evicting"),
              ElementsAre("binding", "status", "eviction", "events", "leases", "configmaps"));
  EXPECT_THAT(writes_of("tainting"),
              ElementsAre("binding", "status", "nodes", "events", "leases", "configmaps"));
}

TEST_F(KubeShadow, RecordsAnotherSchedulersPodsForCompareAndWritesNothing) {
  add_rack("a", 3);
  add(PodManifest("ours"));
  add(PodManifest("notebook").foreign_on("a3"));
  const boost::json::value untouched = admin().get(path_of("pods/ours"));
  const std::string log = dir().path("shadow.log");
  Background shadow({quoin_binary(), "kube", "--shadow", "--record", recorded(""), "--kubeconfig",
                     plane().install_chart("pilot", "replicas=1")},
                    log);
  until("the first flush", [&] { return std::filesystem::exists(recorded("cluster.yaml")); });

  add(2, PodManifest("train").gpus(8).gang_of(2).scheduler("another"));
  admin().post(path_of("pods/train-0/binding"), binding_manifest("train-0", "a1"));
  admin().post(path_of("pods/train-1/binding"), binding_manifest("train-1", "a2"));
  until_running("train", 2);
  end_pods("train");
  until("the gang to be recorded",
        [&] { return contents_of(recorded("jobs.csv")).find(",2,16,") != std::string::npos; });
  EXPECT_EQ(shadow.end_with(SIGTERM), 0);

  EXPECT_EQ(admin().get(path_of("pods/ours")), untouched);
  EXPECT_EQ(events_of("ours"), "");
  EXPECT_THAT(contents_of(log), testing::Not(ContainsRegex("[Ff]orbidden")));
  const ProgramResult compared =
      run_quoin({"compare", recorded("jobs.csv"), "--cluster", recorded("cluster.yaml")});
  EXPECT_EQ(compared.status, 0) << compared.err;
  EXPECT_THAT(compared.out, HasSubstr("2 jobs"));
}

}  // namespace
}  // namespace quoin
