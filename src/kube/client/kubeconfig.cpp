#include "kube/client/kubeconfig.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/format.hpp"
#include "base/input_file.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "config/yaml_value.hpp"
#include "exec/posix.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline client {
namespace {

constexpr std::size_t kLargestKubeconfig = 16 << 20;
constexpr const char* kServiceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

// A mapping in a kubeconfig. As for kubectl, unknown keys are passed over, and an empty value is unset.
class KubeconfigEntry {
 public:
  KubeconfigEntry(const YamlValue& value, Path folder)
      : value_(value), fields_(value.entries()), folder_(std::move(folder)) {}

  [[nodiscard]] const YamlValue* find(std::string_view key) const {
    const auto found = std::ranges::find(fields_, key, &YamlValue::key);
    return found == fields_.end() || found->is_empty() ? nullptr : &*found;
  }
  [[nodiscard]] const YamlValue& require(std::string_view key) const {
    if (find(key) == nullptr) fail(fmt::format("{}: missing key '{}'", value_.key(), key));
    return *find(key);
  }
  [[nodiscard]] KubeconfigEntry within(const YamlValue& value) const { return {value, folder_}; }

  [[nodiscard]] std::string text(std::string_view key) const { return find(key) ? find(key)->text() : ""; }
  [[nodiscard]] bool is_on(std::string_view key) const { return find(key) && find(key)->as(parse_switch); }
  [[nodiscard]] std::string data(std::string_view key) const {
    return find(key) ? find(key)->as(from_base64) : "";
  }
  [[nodiscard]] std::vector<YamlValue> items(std::string_view key) const {
    return find(key) ? find(key)->items() : std::vector<YamlValue>();
  }
  [[nodiscard]] std::string path(std::string_view key) const { return folder_ / text(key); }
  [[nodiscard]] std::string readable_file(std::string_view key) const {
    if (find(key) == nullptr) return "";
    if (!read_file(path(key), 0, 1))
      find(key)->fail(fmt::format("{}: cannot read {}", key, printable(path(key))));
    return path(key);
  }

  [[noreturn]] void fail(std::string_view cause) const { value_.fail(cause); }

 private:
  YamlValue value_;
  std::vector<YamlValue> fields_;
  Path folder_;
};

// The clusters, the users or the contexts of all files.
class KubeconfigSection {
 public:
  explicit KubeconfigSection(std::string kind) : kind_(std::move(kind)) {}

  void add_from(const KubeconfigEntry& file) {
    for (const YamlValue& item : file.items(kind_ + "s")) {
      const KubeconfigEntry named = file.within(item);
      const YamlValue* body = named.find(kind_);
      entries_.try_emplace(named.text("name"), file.within(body != nullptr ? *body : item));
    }
  }

  [[nodiscard]] Result<const KubeconfigEntry*> find(const std::string& name) const {
    if (const auto found = entries_.find(name); found != entries_.end()) return &found->second;
    std::string names;
    for (const auto& [known, entry] : entries_) names += (names.empty() ? "" : ", ") + printable(known);
    return failure("there is no {} named {} (known: {})", kind_, in_quotes(name),
                   names.empty() ? "none" : names);
  }
  [[nodiscard]] const KubeconfigEntry& named_by(const YamlValue& name) const {
    return *name.as([this](const std::string& text) { return find(text); });
  }

 private:
  std::string kind_;
  std::map<std::string, KubeconfigEntry> entries_;
};

KubeEndpoint read_endpoint(const KubeconfigEntry& cluster) {
  KubeEndpoint endpoint{.server = cluster.require("server").text(),
                        .authority = cluster.data("certificate-authority-data"),
                        .tls_name = cluster.text("tls-server-name"),
                        .proxy = cluster.text("proxy-url"),
                        .unverified = cluster.is_on("insecure-skip-tls-verify")};
  if (endpoint.server.find("://") == std::string::npos) endpoint.server.insert(0, "https://");
  while (endpoint.server.ends_with('/')) endpoint.server.pop_back();
  if (!endpoint.server.starts_with("https://") && !endpoint.server.starts_with("http://"))
    cluster.require("server").fail("server: expected a URL such as https://HOST:PORT");
  if (endpoint.authority.empty() && cluster.find("certificate-authority"))
    endpoint.authority = read_text(cluster.readable_file("certificate-authority"), kLargestKubeconfig);
  if (endpoint.unverified && !endpoint.authority.empty())
    cluster.fail("give a certificate authority or insecure-skip-tls-verify, not both");
  return endpoint;
}

KubeExecPlugin read_plugin(const KubeconfigEntry& exec) {
  KubeExecPlugin plugin{.api_version = exec.require("apiVersion").text(),
                        .install_hint = exec.text("installHint"),
                        .wants_cluster = exec.is_on("provideClusterInfo")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1")
    exec.require("apiVersion").fail("apiVersion: expected client.authentication.k8s.io/v1 or v1beta1");
  if (exec.text("interactiveMode") == "Always")
    exec.require("interactiveMode").fail("interactiveMode: a scheduler has no terminal to give a plugin");
  const std::string command = exec.require("command").text();
  plugin.program.command = {command.find('/') == std::string::npos ? command : exec.path("command")};
  for (const YamlValue& argument : exec.items("args"))
    plugin.program.command.push_back(argument.is_empty() ? "" : argument.text());
  for (const YamlValue& item : exec.items("env")) {
    const KubeconfigEntry variable = exec.within(item);
    plugin.program.variables.push_back(variable.require("name").text() + "=" + variable.text("value"));
  }
  return plugin;
}

KubeUser read_user(const KubeconfigEntry& entry) {
  // Ignoring one of these keys would mean acting as a different user.
  for (const char* key : {"auth-provider", "username", "as"}) {
    if (const YamlValue* value = entry.find(key))
      value->fail(
          fmt::format("{} is not supported: use a token, a client certificate or an exec plugin", key));
  }
  KubeUser user{.fixed = {.token = entry.text("token"),
                          .certificate = entry.data("client-certificate-data"),
                          .key = entry.data("client-key-data")},
                .token_file = entry.readable_file("tokenFile")};
  if (user.fixed.certificate.empty()) user.certificate_file = entry.readable_file("client-certificate");
  if (user.fixed.key.empty()) user.key_file = entry.readable_file("client-key");
  const bool has_certificate = !user.fixed.certificate.empty() || !user.certificate_file.empty();
  const bool has_key = !user.fixed.key.empty() || !user.key_file.empty();
  if (has_certificate != has_key) entry.fail("client-certificate and client-key must be given together");
  if (const YamlValue* exec = entry.find("exec")) user.plugin = read_plugin(entry.within(*exec));
  return user;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

KubeAccess read_kubeconfig(const std::vector<std::string>& files, const std::optional<std::string>& context) {
  KubeconfigSection clusters("cluster");
  KubeconfigSection users("user");
  KubeconfigSection contexts("context");
  std::string current = context.value_or("");
  for (const std::string& path : files) {
    const KubeconfigEntry file(YamlValue::parse_document(path, read_text(path, kLargestKubeconfig)),
                               std::filesystem::absolute(path).parent_path());
    for (KubeconfigSection* section : {&clusters, &users, &contexts}) section->add_from(file);
    if (current.empty()) current = file.text("current-context");
  }
  if (current.empty())
    throw InputError(fmt::format("{}: no current-context is set: give --context", files.front()));

  const KubeconfigEntry& chosen = *or_input_error(contexts.find(current), files.front());
  KubeAccess access{.endpoint = read_endpoint(clusters.named_by(chosen.require("cluster")))};
  // As with kubectl, no credentials go over plain HTTP.
  if (chosen.find("user") && access.endpoint.server.starts_with("https://"))
    access.user = read_user(users.named_by(chosen.require("user")));
  if (chosen.find("namespace")) access.own_namespace = chosen.text("namespace");
  return access;
}

KubeAccess read_service_account(const std::string& host, const std::string& port, const Path& folder) {
  if (!read_file(folder / "token", 0, 1)) {
    throw InputError(fmt::format("cannot read {}: is automountServiceAccountToken off for this pod?",
                                 (folder / "token").string()));
  }
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return {.endpoint = {.server = fmt::format("https://{}:{}", is_ipv6 ? "[" + host + "]" : host, port),
                       .authority = read_text(folder / "ca.crt", kLargestKubeconfig)},
          .user = {.token_file = folder / "token"},
          .own_namespace = std::string(trim(read_file(folder / "namespace").value_or("default")))};
}

KubeAccess find_kube_access(const std::optional<std::string>& kubeconfig,
                            const std::optional<std::string>& context) {
  if (kubeconfig) return read_kubeconfig({*kubeconfig}, context);
  std::error_code error;
  if (const std::string list = variable("KUBECONFIG"); !list.empty()) {
    std::vector<std::string> files;
    for (const std::string_view file : split_list(list, ":")) {
      if (std::filesystem::exists(file, error)) files.emplace_back(file);
    }
    if (files.empty())
      throw InputError(fmt::format("KUBECONFIG names no file that exists: {}", printable(list)));
    return read_kubeconfig(files, context);
  }
  const std::string host = variable("KUBERNETES_SERVICE_HOST");
  const std::string port = variable("KUBERNETES_SERVICE_PORT");
  if (!host.empty() && !port.empty() && !context)
    return read_service_account(host, port, kServiceAccountFolder);
  const std::string usual = variable("HOME") + "/.kube/config";
  if (!std::filesystem::exists(usual, error))
    throw InputError("found no Kubernetes cluster: give --kubeconfig, set KUBECONFIG, or run in a pod");
  return read_kubeconfig({usual}, context);
}

}  // namespace quoin::kube::inline client
