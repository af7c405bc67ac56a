#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kube_harness/admin_client.hpp"
#include "support/background.hpp"
#include "support/files.hpp"

namespace quoin {

// A program of the control plane that is neither where `./dev` installs them nor on the PATH, if one is.
std::optional<std::string> missing_kube_program();

// A real etcd and kube-apiserver on free loopback ports, with no kubelet. What it starts dies with the
// thread that started it, even if that crashes.
class ControlPlane {
 public:
  using Process = std::unique_ptr<Background>;

  ControlPlane();

  [[nodiscard]] const AdminAccess& access() const { return access_; }
  [[nodiscard]] const std::string& admin_kubeconfig() const { return admin_kubeconfig_; }

  // Watches from before a restart cannot resume.
  void stop_api_server() { api_server_.reset(); }
  void start_api_server();
  // Those of Jobs and disruption budgets. Does nothing if they run.
  void start_controllers();

  // For a user who has no rights yet.
  void issue_certificate(const std::string& user, const std::string& certificate_file,
                         const std::string& key_file) const;

  // Renders the Helm chart with `--set values`, and applies it in a namespace named like the release, unless
  // that has been done. Returns a kubeconfig for its service account.
  std::string install_chart(const std::string& release, const std::string& values);

  // With its rate limit out of the way.
  [[nodiscard]] Process start_stock_scheduler() const;
  // `quoin kube`, under the service account of a chart that lets it bind, evict and taint.
  [[nodiscard]] Process start_quoin(const Words& flags, const std::string& log);
  // Lets the next Quoin lead at once.
  void forget_leader() const;

 private:
  std::string write_kubeconfig(const std::string& name, const std::string& token,
                               const std::string& in_namespace) const;
  void await_start(const std::string& program, const std::function<bool()>& has_started) const;

  TempDir dir_;
  std::string etcd_url_;
  int port_ = 0;
  AdminAccess access_;
  std::string admin_kubeconfig_;
  std::map<std::string, std::string> kubeconfig_of_release_;
  Process etcd_;
  Process api_server_;
  Process controllers_;
};

}  // namespace quoin
