#include "kube_harness/control_plane.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <random>
#include <sstream>
#include <thread>

#include "base/time.hpp"
#include "support/program.hpp"

namespace quoin {
namespace {

std::optional<std::string> find_kube_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const std::string installed = KUBE_PREFIX;
  std::istringstream folders((installed.empty() ? "" : installed + "/bin:") + (path != nullptr ? path : ""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (std::string file = fmt::format("{}/{}", folder, name); access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string kube_program(const std::string& name) { return find_kube_program(name).value_or(name); }

// All are held open together, so that they differ.
std::array<int, 3> free_loopback_ports() {
  std::array<int, 3> sockets{};
  std::array<int, 3> ports{};
  for (std::size_t i = 0; i < ports.size(); ++i) {
    sockets.at(i) = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(sockets.at(i), generic, size) != 0 || getsockname(sockets.at(i), generic, &size) != 0)
      throw std::runtime_error("cannot find a free port");
    ports.at(i) = ntohs(address.sin_port);
  }
  for (const int held : sockets) close(held);
  return ports;
}

std::string fresh_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string output_of_tool(const Words& command) {
  ProgramResult result = run_program(command);
  if (result.status != 0) throw std::runtime_error(fmt::format("{} failed: {}", command.at(0), result.err));
  return std::move(result.out);
}

ControlPlane::Process start_tethered(Words command, const std::string& log) {
  command.insert(command.begin(), {"setpriv", "--pdeathsig", "KILL"});
  return std::make_unique<Background>(command, log);
}

}  // namespace

std::optional<std::string> missing_kube_program() {
  for (const char* name :
       {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "helm"}) {
    if (!find_kube_program(name)) return name;
  }
  return std::nullopt;
}

ControlPlane::ControlPlane() {
  const auto [client_port, peer_port, api_port] = free_loopback_ports();
  const std::string peer_url = fmt::format("http://127.0.0.1:{}", peer_port);
  etcd_url_ = fmt::format("http://127.0.0.1:{}", client_port);
  port_ = api_port;
  access_ = {fmt::format("https://127.0.0.1:{}", port_), dir_.path("server.crt"), fresh_token()};
  etcd_ = start_tethered(
      {kube_program("etcd"), "--data-dir=" + dir_.path("etcd"), "--listen-client-urls=" + etcd_url_,
       "--advertise-client-urls=" + etcd_url_, "--listen-peer-urls=" + peer_url,
       "--initial-advertise-peer-urls=" + peer_url, "--initial-cluster=default=" + peer_url},
      dir_.path("etcd.log"));
  // One key serves TLS, and signs clients' certificates and the tokens of service accounts.
  output_of_tool({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                  "-noenc", "-subj", "/CN=kube-apiserver", "-addext",
                  "subjectAltName=IP:127.0.0.1,DNS:kubernetes.test", "-keyout", dir_.path("server.key"),
                  "-out", access_.ca_file});
  dir_.write("tokens.csv", access_.token + ",admin,admin,system:masters\n");
  admin_kubeconfig_ = write_kubeconfig("admin", access_.token, "default");
  await_start("etcd",
              [&] { return contents_of(dir_.path("etcd.log")).find("ready to serve") != std::string::npos; });
  start_api_server();
}

void ControlPlane::await_start(const std::string& program, const std::function<bool()>& has_started) const {
  try {
    await(program, [&] {
      std::this_thread::sleep_for(50ms);
      return has_started();
    });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{}, which said:\n{}", error.what(), contents_of(dir_.path(program + ".log"))));
  }
}

void ControlPlane::start_api_server() {
  const std::string key = dir_.path("server.key");
  api_server_ = start_tethered(
      {kube_program("kube-apiserver"), "--etcd-servers=" + etcd_url_, "--bind-address=127.0.0.1",
       "--advertise-address=127.0.0.1", fmt::format("--secure-port={}", port_),
       "--cert-dir=" + dir_.path("certs"), "--tls-cert-file=" + access_.ca_file,
       "--tls-private-key-file=" + key, "--client-ca-file=" + access_.ca_file,
       "--endpoint-reconciler-type=none",
       // The second would mark each new node as not ready, and no controller here would lift that.
       "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", "--authorization-mode=RBAC",
       "--token-auth-file=" + dir_.path("tokens.csv"), "--service-cluster-ip-range=10.0.0.0/24",
       "--service-account-issuer=https://127.0.0.1", "--service-account-key-file=" + access_.ca_file,
       "--service-account-signing-key-file=" + key},
      dir_.path("kube-apiserver.log"));
  AdminClient admin(access_);
  await_start("kube-apiserver", [&] {
    return admin.send("GET", "/readyz").ok() && admin.send("GET", "/api/v1/namespaces/default").ok();
  });
}

void ControlPlane::start_controllers() {
  if (controllers_) return;
  controllers_ = start_tethered(
      {kube_program("kube-controller-manager"), "--kubeconfig=" + admin_kubeconfig_, "--secure-port=0",
       "--leader-elect=false", "--controllers=job,disruption", "--kube-api-qps=500", "--kube-api-burst=500",
       "--flex-volume-plugin-dir=" + dir_.path("flex")},
      dir_.path("kube-controller-manager.log"));
}

std::string ControlPlane::write_kubeconfig(const std::string& name, const std::string& token,
                                           const std::string& in_namespace) const {
  return dir_.write(name + ".kubeconfig", fmt::format(R"(apiVersion: v1
kind: Config
clusters: [{{name: test, cluster: {{server: "{}", certificate-authority: "{}"}}}}]
users: [{{name: test, user: {{token: "{}"}}}}]
contexts: [{{name: test, context: {{cluster: test, user: test, namespace: {}}}}}]
current-context: test
)",
                                                      access_.url, access_.ca_file, token, in_namespace));
}

void ControlPlane::issue_certificate(const std::string& user, const std::string& certificate_file,
                                     const std::string& key_file) const {
  output_of_tool({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                  "-noenc", "-subj", "/CN=" + user, "-CA", access_.ca_file, "-CAkey", dir_.path("server.key"),
                  "-keyout", key_file, "-out", certificate_file});
}

std::string ControlPlane::install_chart(const std::string& release, const std::string& values) {
  if (kubeconfig_of_release_.contains(release)) return kubeconfig_of_release_.at(release);
  const std::string rendered =
      output_of_tool({kube_program("helm"), "template", release, KUBE_CHART, "--namespace", release,
                      "--kubeconfig", admin_kubeconfig_, "--set", values});
  AdminClient admin(access_);
  admin.send("POST", "/api/v1/namespaces", {{"metadata", {{"name", release}}}});
  output_of_tool({kube_program("kubectl"), "create", "--kubeconfig", admin_kubeconfig_, "--cache-dir",
                  dir_.path("cache"), "--validate=false", "--namespace", release, "--filename",
                  dir_.write(release + ".yaml", rendered)});
  const std::string accounts = fmt::format("/api/v1/namespaces/{}/serviceaccounts", release);
  const std::string account = string_at(admin.get(accounts), "/items/0/metadata/name");
  const auto granted =
      admin.post(fmt::format("{}/{}/token", accounts, account), {{"spec", {{"expirationSeconds", 7200}}}});
  return kubeconfig_of_release_[release] =
             write_kubeconfig(release, string_at(granted, "/status/token"), release);
}

ControlPlane::Process ControlPlane::start_stock_scheduler() const {
  const std::string config =
      dir_.write("scheduler.yaml", fmt::format(R"(apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {{kubeconfig: "{}", qps: 5000, burst: 5000}}
leaderElection: {{leaderElect: false}}
)",
                                               admin_kubeconfig_));
  return start_tethered({kube_program("kube-scheduler"), "--config=" + config, "--secure-port=0"},
                        dir_.path("kube-scheduler.log"));
}

ControlPlane::Process ControlPlane::start_quoin(const Words& flags, const std::string& log) {
  Words command = {quoin_binary(), "kube",
                   "--kubeconfig", install_chart("quoin", "shadow=false,evict=true,taint=true"),
                   "--namespace",  "quoin"};
  command.insert(command.end(), flags.begin(), flags.end());
  return start_tethered(command, log);
}

void ControlPlane::forget_leader() const {
  AdminClient(access_).remove("/apis/coordination.k8s.io/v1/namespaces/quoin/leases/quoin");
}

}  // namespace quoin
