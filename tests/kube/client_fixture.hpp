#pragma once

#include <fmt/core.h>

#include "kube/client/api_server.hpp"
#include "kube/fixture.hpp"

namespace quoin {

// Runs Quoin's client in this process, against the shared control plane.
class KubeClientTest : public KubeTest {
 protected:
  // `user` and `cluster` are the fields of a kubeconfig's entries.
  kube::ApiServer::Options options_for(const std::string& user, const std::string& cluster = trusting()) {
    const std::string text = fmt::format(
        "clusters: [{{name: c, cluster: {{server: '{}', {}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n"
        "contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\ncurrent-context: x\n",
        plane().access().url, cluster, user);
    return {.kubeconfig = dir().write("kubeconfig", text), .log = logger()};
  }
  static std::string trusting() { return "certificate-authority: " + plane().access().ca_file; }
  static std::string as_admin() { return "token: '" + plane().access().token + "'"; }
  std::string as_user(const std::string& name) {
    plane().issue_certificate(name, dir().path("user.crt"), dir().path("user.key"));
    return "client-certificate: user.crt, client-key: user.key";
  }
  kube::KubeLog logger() {
    return [this](const std::string& line) { log_ += line + '\n'; };
  }

  void run_for(Duration span) {
    const Subscription timer = loop_.after(span, [this] { loop_.stop(); });
    loop_.run();
  }
  void run_until(const std::string& what, const std::function<bool()>& holds) {
    for (const auto deadline = kube::KubeClock::now() + 30s; !holds(); run_for(20ms)) {
      if (kube::KubeClock::now() > deadline)
        throw std::runtime_error("still waiting for " + what + "\n" + log_);
    }
  }
  kube::KubeReply ask(kube::ApiServer& api, kube::KubeRequest request) {
    std::optional<kube::KubeReply> reply;
    api.send(std::move(request), [&](const kube::KubeReply& got) { reply = got; });
    run_until("a reply", [&] { return reply.has_value(); });
    return *reply;
  }
  [[nodiscard]] kube::KubeRequest new_config_map(const std::string& name) const {
    return {"POST", path_of("configmaps"), fmt::format(R"({{"metadata": {{"name": "{}"}}}})", name)};
  }

  EventLoop loop_;
  std::string log_;
};

}  // namespace quoin
