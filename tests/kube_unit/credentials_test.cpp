#include "kube/client/credentials.hpp"

#include <gmock/gmock.h>

#include "base/format.hpp"
#include "exec/posix.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace quoin::kube {
namespace {

using testing::HasSubstr;

class KubeCredentialsTest : public testing::Test {
 protected:
  static KubeCredentials from_plugin(std::vector<std::string> command) {
    const KubeExecPlugin plugin{{std::move(command)}, "client.authentication.k8s.io/v1", "Install it.", true};
    return KubeCredentials(
        {.endpoint = {.server = "https://a.test", .authority = "ca"}, .user = {.plugin = plugin}});
  }
  // Returns the file that the plugin is to print.
  std::string plugin_says(const std::string& status) {
    return dir_.write("reply",
                      R"({"apiVersion": "client.authentication.k8s.io/v1", "status": {)" + status + "}}");
  }
  std::string token_after(Duration span, KubeCredentials& credentials) const {
    const auto current = credentials.current(start_ + span);
    return current ? (*current)->token : current.error();
  }
  void refuse_after(Duration span, KubeCredentials& credentials) const {
    credentials.refused(credentials.current(start_ + span).value(), start_ + span);
  }

  TempDir dir_;
  KubeClock::time_point start_ = KubeClock::now();
};

TEST_F(KubeCredentialsTest, ATokenFileIsReadAgainAfterAMinuteOrARefusal) {
  KubeCredentials credentials({.user = {.token_file = dir_.write("token", "one\n")}});
  EXPECT_EQ(token_after(0s, credentials), "one");
  dir_.write("token", "two");
  EXPECT_EQ(token_after(30s, credentials), "one");
  EXPECT_EQ(token_after(90s, credentials), "two");
  dir_.write("token", "three");
  refuse_after(90s, credentials);
  EXPECT_EQ(token_after(90s, credentials), "three");
}

TEST_F(KubeCredentialsTest, TheLastTokenServesUntilItIsRefused) {
  KubeCredentials credentials({.user = {.token_file = dir_.write("token", "one")}});
  EXPECT_EQ(token_after(0s, credentials), "one");
  dir_.write("token", "");
  EXPECT_EQ(token_after(2min, credentials), "one");
  refuse_after(2min, credentials);
  EXPECT_THAT(token_after(2min, credentials), HasSubstr("token is empty"));
  dir_.write("token", "two");
  EXPECT_EQ(token_after(3min, credentials), "two");
}

TEST_F(KubeCredentialsTest, APluginRunsAgainAtExpiry) {
  KubeCredentials credentials =
      from_plugin({"cat", plugin_says(fmt::format(R"("token": "one", "expirationTimestamp": "{}")",
                                                  describe_time(wall_clock_now() + 15min)))});
  EXPECT_EQ(token_after(0s, credentials), "one");
  plugin_says(R"("token": "two")");
  EXPECT_EQ(token_after(10min, credentials), "one");
  EXPECT_EQ(token_after(16min, credentials), "two");
}

TEST_F(KubeCredentialsTest, APluginDoesNotRunForEachRefusal) {
  KubeCredentials credentials = from_plugin({"cat", plugin_says(R"("token": "one")")});
  refuse_after(0s, credentials);
  plugin_says(R"("token": "two")");
  refuse_after(0s, credentials);
  plugin_says(R"("token": "three")");
  EXPECT_EQ(token_after(0s, credentials), "two");
  refuse_after(1min, credentials);
  EXPECT_EQ(token_after(1min, credentials), "three");
}

TEST_F(KubeCredentialsTest, APluginIsToldOfTheCluster) {
  KubeCredentials credentials = from_plugin({"sh", "-c", R"(echo "$KUBERNETES_EXEC_INFO" > "$0"; cat "$1")",
                                             dir_.path("info"), plugin_says(R"("token": "one")")});
  EXPECT_EQ(token_after(0s, credentials), "one");
  const std::string info = contents_of(dir_.path("info"));
  EXPECT_THAT(info, HasSubstr(R"("interactive":false,"cluster":{"server":"https://a.test")"));
  EXPECT_THAT(info, HasSubstr(R"("certificate-authority-data":"Y2E=")"));
}

TEST_F(KubeCredentialsTest, APluginsFaultIsNamed) {
  const auto fault = [&](std::vector<std::string> command) {
    return refusal_of(from_plugin(std::move(command)).current(start_));
  };
  EXPECT_THAT(fault({dir_.path("absent")}),
              HasSubstr("absent could not be run: No such file or directory. Install it."));
  EXPECT_EQ(fault({"false"}), "the credential plugin false exited with status 1");
  EXPECT_THAT(fault({"echo", "secret"}), HasSubstr("printed no ExecCredential"));
  EXPECT_THAT(fault({"cat", plugin_says(R"("clientKeyData": "key")")}), HasSubstr("neither a token nor"));
  EXPECT_THAT(fault({"cat", plugin_says(R"("token": "a\nb")")}), HasSubstr("not one line"));
  EXPECT_THAT(fault({"cat", plugin_says(R"("token": "a", "expirationTimestamp": "soon")")}),
              HasSubstr("bad expirationTimestamp"));
}

}  // namespace
}  // namespace quoin::kube
