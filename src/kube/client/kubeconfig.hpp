#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "exec/helper_program.hpp"

namespace quoin::kube::inline client {

// An API server's address, and how to verify its certificate.
struct KubeEndpoint {
  std::string server;     // A URL, with any path prefix and no final slash.
  std::string authority;  // PEM. If empty, the system's are trusted.
  std::string tls_name;   // That its certificate bears, if not the URL's.
  std::string proxy;
  bool unverified = false;
};

struct KubeExecPlugin {
  HelperProgram program;
  std::string api_version;
  std::string install_hint;
  bool wants_cluster = false;
};

struct KubeCredential {
  std::string token;
  std::string certificate;  // PEM, as is the key.
  std::string key;
};

// What is in files or comes from a plugin may be replaced while we run.
struct KubeUser {
  KubeCredential fixed;
  std::string token_file;
  std::string certificate_file;
  std::string key_file;
  std::optional<KubeExecPlugin> plugin;
};

struct KubeAccess {
  KubeEndpoint endpoint;
  KubeUser user;
  std::string own_namespace = "default";
};

// Each throws InputError if it finds no way to a server.

// Of several files, the first to define a name wins.
KubeAccess read_kubeconfig(const std::vector<std::string>& files, const std::optional<std::string>& context);
KubeAccess read_service_account(const std::string& host, const std::string& port,
                                const std::filesystem::path& folder);
// From `kubeconfig`, or else $KUBECONFIG, the pod's own account, or ~/.kube/config.
KubeAccess find_kube_access(const std::optional<std::string>& kubeconfig,
                            const std::optional<std::string>& context);

}  // namespace quoin::kube::inline client
