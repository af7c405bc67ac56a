#include "kube/client/kubeconfig.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/files.hpp"
#include "support/refusal.hpp"

namespace quoin::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Kubeconfig : public testing::Test {
 protected:
  void TearDown() override { unsetenv("KUBECONFIG"); }

  KubeAccess read(const std::string& cluster, const std::string& user) {
    const std::string text = fmt::format(
        "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n"
        "contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\ncurrent-context: x\n",
        cluster, user);
    return find_kube_access(dir_.write("config", text), std::nullopt);
  }
  std::string refusal(const std::string& cluster, const std::string& user) {
    return input_error_of([&] { read(cluster, user); });
  }

  TempDir dir_;
};

TEST_F(Kubeconfig, ReadsEveryWayToAServer) {
  const KubeAccess access = read(
      "server: 'https://a.test/k8s/', certificate-authority-data: Y2E=, tls-server-name: b.test, "
      "proxy-url: 'socks5://c.test', extensions: []",
      "client-certificate-data: Y2VydA==, client-key-data: a2V5, token: ''");
  EXPECT_EQ(access.endpoint.server, "https://a.test/k8s");
  EXPECT_EQ(access.endpoint.authority, "ca");
  EXPECT_EQ(access.endpoint.tls_name, "b.test");
  EXPECT_EQ(access.endpoint.proxy, "socks5://c.test");
  EXPECT_EQ(access.user.fixed.certificate, "cert");
  EXPECT_EQ(access.user.fixed.key, "key");
  EXPECT_EQ(access.own_namespace, "default");
}

TEST_F(Kubeconfig, PathsAreRelativeToTheFile) {
  dir_.write("ca.crt", "ca");
  const std::string token = dir_.write("token", "secret");
  const KubeAccess access = read("server: a.test, certificate-authority: ca.crt",
                                 "tokenFile: token, exec: {apiVersion: client.authentication.k8s.io/v1, "
                                 "command: bin/login, args: [get, ''], env: [{name: A, value: b}]}");
  EXPECT_EQ(access.endpoint.server, "https://a.test");
  EXPECT_EQ(access.endpoint.authority, "ca");
  EXPECT_EQ(access.user.token_file, token);
  EXPECT_THAT(access.user.plugin->program.command, ElementsAre(dir_.path("bin/login"), "get", ""));
  EXPECT_THAT(access.user.plugin->program.variables, ElementsAre("A=b"));
}

TEST_F(Kubeconfig, NoTokenGoesOverPlainHttp) {
  EXPECT_EQ(read("server: 'http://a.test'", "token: secret").user.fixed.token, "");
}

TEST_F(Kubeconfig, TheFirstFileToDefineANameWins) {
  const std::string first = dir_.write(
      "first",
      R"({"current-context": "x", "users": null, "clusters": [{"name": "c", "cluster": {"server": "a.test"}}]})");
  const std::string second = dir_.write("second", R"(current-context: y
clusters: [{name: c, cluster: {server: b.test}}]
contexts: [{name: x, context: {cluster: c, namespace: one}}, {name: y, context: {cluster: c, namespace: two}}]
)");
  setenv("KUBECONFIG",
         fmt::format("{}::{}:{}:{}", dir_.path("absent"), dir_.write("empty", ""), first, second).c_str(), 1);
  EXPECT_EQ(find_kube_access({}, {}).endpoint.server, "https://a.test");
  EXPECT_EQ(find_kube_access({}, {}).own_namespace, "one");
  EXPECT_EQ(find_kube_access({}, "y").own_namespace, "two");
  EXPECT_THAT(input_error_of([] { find_kube_access({}, "z"); }),
              HasSubstr("no context named 'z' (known: x, y)"));
}

TEST_F(Kubeconfig, AnErrorNamesItsLineAndCause) {
  EXPECT_THAT(refusal("", ""), HasSubstr("config:1: cluster: missing key 'server'"));
  EXPECT_THAT(refusal("server: 'ftp://a.test'", ""), HasSubstr("config:1: server: expected a URL"));
  EXPECT_THAT(refusal("server: a.test, certificate-authority: gone", ""),
              HasSubstr("certificate-authority: cannot read " + dir_.path("gone")));
  EXPECT_THAT(refusal("server: a.test, certificate-authority-data: Y2E=, insecure-skip-tls-verify: true", ""),
              HasSubstr("not both"));
  EXPECT_THAT(refusal("server: a.test", "client-key-data: '!!!'"),
              testing::EndsWith("config:2: client-key-data: the value is not base64"));
  EXPECT_THAT(refusal("server: a.test", "client-key-data: a2V5"), HasSubstr("must be given together"));
  EXPECT_THAT(refusal("server: a.test", "auth-provider: {name: gcp}"),
              HasSubstr("auth-provider is not supported"));
  EXPECT_THAT(refusal("server: a.test", "exec: {apiVersion: v0, command: login}"),
              HasSubstr("apiVersion: expected"));
}

TEST_F(Kubeconfig, APodUsesItsServiceAccount) {
  const auto read_account = [&] { return read_service_account("fd00::1", "443", dir_.root()); };
  EXPECT_THAT(input_error_of(read_account), HasSubstr("automountServiceAccountToken"));
  dir_.write("token", "secret");
  dir_.write("ca.crt", "ca");
  dir_.write("namespace", "gpus\n");
  const KubeAccess access = read_account();
  EXPECT_EQ(access.endpoint.server, "https://[fd00::1]:443");
  EXPECT_EQ(access.user.token_file, dir_.path("token"));
  EXPECT_EQ(access.own_namespace, "gpus");
}

}  // namespace
}  // namespace quoin::kube
