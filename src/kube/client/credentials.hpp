#pragma once

#include <stop_token>

#include "kube/client/api_server.hpp"
#include "kube/client/kubeconfig.hpp"

namespace quoin::kube::inline client {

// Keeps a user's credential fresh: files are read again each minute, and a plugin is run again at expiry.
class KubeCredentials {
 public:
  using Shared = std::shared_ptr<const KubeCredential>;

  explicit KubeCredentials(KubeAccess access) : access_(std::move(access)) {}

  // Blocks while a plugin runs. If a renewal fails, the last credential serves until the server refuses it.
  Result<Shared> current(KubeClock::time_point now, const std::stop_token& stop = {});
  // The server answered 401 to this one.
  void refused(const Shared& credential, KubeClock::time_point now);

 private:
  KubeAccess access_;
  Result<Shared> latest_;
  bool refused_ = false;
  KubeClock::time_point renew_at_ = KubeClock::time_point::min();
  KubeClock::time_point heed_refusal_at_ = KubeClock::time_point::min();
};

}  // namespace quoin::kube::inline client
