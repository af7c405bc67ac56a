#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "kube/client_fixture.hpp"

namespace quoin {
namespace {

using testing::HasSubstr;

class KubeClient : public KubeClientTest {
 protected:
  // Or why the server would not say.
  std::string who_is(kube::ApiServer& api) {
    const kube::KubeReply reply =
        ask(api, {"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}"});
    return reply.ok() ? string_at(boost::json::parse(reply.body), "/status/userInfo/username")
                      : reply.message();
  }
  std::string who_is(kube::ApiServer::Options options) {
    kube::ApiServer api(loop_, std::move(options));
    return who_is(api);
  }

  void make_admin(const std::string& user) {
    admin().post(
        path_of("rolebindings", "/apis/rbac.authorization.k8s.io/v1"),
        boost::json::parse(
            R"({"metadata": {"name": "b"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
                     "subjects": [{"kind": "User", "name": ")" +
            user + R"("}]})"));
  }
  void add_config_map(const std::string& name, std::size_t size = 0) {
    admin().post(path_of("configmaps"),
                 {{"metadata", {{"name", name}}}, {"data", {{"text", std::string(size, 'x')}}}});
  }

  kube::KubeWatch mirror_of(const std::string& path, bool optional = false) {
    return {.path = path,
            .optional = optional,
            .put =
                [this](const boost::json::object& object) {
                  const boost::json::value& metadata = object.at("metadata");
                  names_[string_at(metadata, "/uid")] = string_at(metadata, "/name");
                },
            .erase = [this](const std::string& uid) { erased_.insert(names_.extract(uid).mapped()); },
            .on_listed = [this] { ++listings_; }};
  }

  std::map<std::string, std::string> names_;  // By uid.
  std::set<std::string> erased_;
  int listings_ = 0;
};

TEST_F(KubeClient, KnowsTheServerByItsCertificate) {
  EXPECT_EQ(who_is(options_for(as_admin())), "admin");
  EXPECT_EQ(who_is(options_for(as_admin(), trusting() + ", tls-server-name: kubernetes.test")), "admin");
  EXPECT_EQ(who_is(options_for(as_admin(), "insecure-skip-tls-verify: true")), "admin");
  EXPECT_THAT(who_is(options_for(as_admin(), trusting() + ", tls-server-name: other.test")),
              HasSubstr("other.test"));
  EXPECT_THAT(who_is(options_for(as_admin(), "")), HasSubstr("certificate"));
}

TEST_F(KubeClient, ProvesItselfByACertificateFromAFileOrAPlugin) {
  EXPECT_EQ(who_is(options_for(as_user("filed"))), "filed");
  as_user("plugged");
  const boost::json::value reply = {{"apiVersion", "client.authentication.k8s.io/v1"},
                                    {"status",
                                     {{"clientCertificateData", contents_of(dir().path("user.crt"))},
                                      {"clientKeyData", contents_of(dir().path("user.key"))}}}};
  EXPECT_EQ(who_is(options_for("exec: {apiVersion: client.authentication.k8s.io/v1, command: cat, args: [" +
                               dir().write("reply", boost::json::serialize(reply)) + "]}")),
            "plugged");
}

TEST_F(KubeClient, FindsARotatedTokenAfterARefusal) {
  dir().write("token", "stale");
  kube::ApiServer api(loop_, options_for("tokenFile: token"));
  EXPECT_EQ(who_is(api), "Unauthorized");
  dir().write("token", plane().access().token);
  EXPECT_EQ(who_is(api), "admin");
}

TEST_F(KubeClient, WritesNothingWhenReadOnly) {
  kube::ApiServer::Options options = options_for(as_admin());
  options.read_only = true;
  kube::ApiServer api(loop_, options);
  EXPECT_THAT(ask(api, new_config_map("a")).message(), HasSubstr("not sent"));
  EXPECT_EQ(ask(api, {"GET", path_of("configmaps/a")}).status, 404);
}

TEST_F(KubeClient, ExpressOvertakesUrgentWhichOvertakesTheRestAndAListHasPages) {
  constexpr int kCount = 300;
  kube::ApiServer api(loop_, options_for(as_admin()));
  int created = 0;
  std::optional<int> before_express;
  std::optional<int> before_background;
  for (int index = 0; index < kCount; ++index)
    api.send(new_config_map(std::to_string(index)),
             [&](const kube::KubeReply& reply) { created += reply.ok(); });
  api.send({.method = "GET", .path = "/version", .urgent = false},
           [&](const kube::KubeReply&) { before_background = created; });
  api.send({.method = "GET", .path = "/version", .express = true},
           [&](const kube::KubeReply&) { before_express = created; });
  run_until("every reply", [&] { return created == kCount && before_express && before_background; });
  EXPECT_LT(before_express, kCount - 8);
  EXPECT_GE(before_background, kCount - 8);

  const Subscription watch = api.watch(mirror_of(path_of("configmaps")));
  run_until("the list", [&] { return listings_ == 1; });
  EXPECT_EQ(names_.size(), kCount);
}

TEST_F(KubeClient, AWatchLosesNothingWhileTheLoopIsBusy) {
  kube::ApiServer api(loop_, options_for(as_admin()));
  const Subscription watch = api.watch(mirror_of(path_of("configmaps")));
  run_until("the list", [&] { return listings_ == 1; });
  // Each outgrows the parser's first block, and so many would exhaust memory if blocks kept doubling.
  for (int index = 0; index < 60; ++index) add_config_map(std::to_string(index), 100'000);
  admin().remove(path_of("configmaps/7"));
  run_until("the deletion", [&] { return erased_.contains("7"); });
  EXPECT_EQ(names_.size(), 59);
  EXPECT_EQ(log_, "");
}

TEST_F(KubeClient, AWatchFindsWhatItMissedAcrossARestart) {
  for (const char* name : {"kept", "gone", "reused"}) add_config_map(name);
  kube::ApiServer api(loop_, options_for(as_admin()));
  kube::KubeWatch mirror = mirror_of(path_of("configmaps"));
  // Between the list and the watch, so that the server has forgotten these changes when it is asked for them.
  mirror.on_listed = [&] {
    ++listings_;
    admin().remove(path_of("configmaps/gone"));
    admin().remove(path_of("configmaps/reused"));
    add_config_map("reused");
    plane().stop_api_server();
    plane().start_api_server();
  };
  const Subscription watch = api.watch(mirror);
  run_until("the list", [&] { return listings_ == 1; });
  run_until("the deletions", [&] { return erased_.size() == 2 && names_.size() == 2; });
  EXPECT_THAT(erased_, testing::ElementsAre("gone", "reused"));
  add_config_map("later");
  run_until("the next change", [&] { return names_.size() == 3; });
  EXPECT_EQ(listings_, 1);
}

TEST_F(KubeClient, AForbiddenKindIsEmptyIfOptionalAndOtherwiseAwaited) {
  add_config_map("a");
  kube::ApiServer api(loop_, options_for(as_user("newcomer")));
  const Subscription absent = api.watch(mirror_of("/apis/absent.test/v1/things", true));
  const Subscription needed = api.watch(mirror_of(path_of("configmaps")));
  run_until("both answers", [&] { return listings_ == 1 && !log_.empty(); });
  EXPECT_THAT(log_, HasSubstr(R"(User "newcomer" cannot list resource "configmaps")"));
  make_admin("newcomer");
  run_until("the list", [&] { return listings_ == 2; });
  EXPECT_EQ(names_.size(), 1);
}

TEST_F(KubeClient, ThrottlingIsWaitedOut) {
  const std::string flow_control = "/apis/flowcontrol.apiserver.k8s.io/v1/";
  make_admin("throttled");
  admin().post(flow_control + "prioritylevelconfigurations",
               boost::json::parse(R"({"metadata": {"name": "narrow"},
      "spec": {"type": "Limited", "limited": {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0,
                                              "limitResponse": {"type": "Reject"}}}})"));
  admin().post(flow_control + "flowschemas", boost::json::parse(R"({"metadata": {"name": "narrow"},
      "spec": {"priorityLevelConfiguration": {"name": "narrow"}, "rules": [{
          "subjects": [{"kind": "User", "user": {"name": "throttled"}}],
          "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}]}]}})"));
  kube::ApiServer api(loop_, options_for(as_user("throttled")));
  run_until("the right to write", [&] { return ask(api, new_config_map("first")).ok(); });

  int sent = 0;
  std::vector<int> statuses;
  run_until("the server to throttle", [&] {
    for (int more = 0; more < 24; ++more)
      api.send(new_config_map(std::to_string(sent++)),
               [&](const kube::KubeReply& reply) { statuses.push_back(reply.status); });
    run_until("the replies", [&] { return std::ssize(statuses) == sent; });
    return admin().send("GET", "/metrics").body.find(R"(rejected_requests_total{flow_schema="narrow")") !=
           std::string::npos;
  });
  EXPECT_THAT(statuses, testing::Each(201));
}

}  // namespace
}  // namespace quoin
