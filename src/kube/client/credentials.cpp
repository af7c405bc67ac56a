#include "kube/client/credentials.hpp"

#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "exec/posix.hpp"
#include "kube/client/json_view.hpp"

namespace quoin::kube::inline client {
namespace {

constexpr Duration kCredentialFileLife = 1min;
constexpr Duration kLongestCredentialLife = 24h;
constexpr Duration kCredentialMargin = 10s;
constexpr Duration kPluginPause = 1s;
constexpr Duration kPluginPatience = 1min;

struct IssuedCredential {
  KubeCredential credential;
  Duration life = kLongestCredentialLife;
};

std::string exec_plugin_info(const KubeExecPlugin& plugin, const KubeEndpoint& endpoint) {
  boost::json::object spec;
  spec["interactive"] = false;
  if (plugin.wants_cluster) {
    spec["cluster"] = {{"server", endpoint.server},
                       {"tls-server-name", endpoint.tls_name},
                       {"insecure-skip-tls-verify", endpoint.unverified},
                       {"certificate-authority-data", to_base64(endpoint.authority)},
                       {"proxy-url", endpoint.proxy}};
  }
  return boost::json::serialize(
      boost::json::object{{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", spec}});
}

// No error quotes the output, which may hold a secret.
Result<IssuedCredential> run_exec_plugin(const KubeExecPlugin& plugin, const KubeEndpoint& endpoint,
                                         const std::stop_token& stop) {
  HelperProgram program = plugin.program;
  program.variables.push_back("KUBERNETES_EXEC_INFO=" + exec_plugin_info(plugin, endpoint));
  const Result<HelperOutput> output = run_helper(program, kPluginPatience, stop);
  if (!output)
    return failure("{}{}{}", output.error(), plugin.install_hint.empty() ? "" : ". ", plugin.install_hint);
  if (output->status != 0) return failure("exited with status {}", output->status);

  const boost::json::value reply = parse_reply(output->text);
  if (KubeJson(reply)["apiVersion"].view() != plugin.api_version)
    return failure("printed no ExecCredential of {}", plugin.api_version);
  const KubeJson status = KubeJson(reply)["status"];
  const KubeCredential given{.token = status["token"].text(),
                             .certificate = status["clientCertificateData"].text(),
                             .key = status["clientKeyData"].text()};
  if (given.certificate.empty() != given.key.empty() || (given.token.empty() && given.key.empty()))
    return failure("gave neither a token nor a certificate with its key");

  const std::string_view stamp = status["expirationTimestamp"].view();
  if (stamp.empty()) return IssuedCredential{given};
  const Result<Time> expiry = parse_time(stamp);
  if (!expiry) return failure("gave a bad expirationTimestamp: {}", expiry.error());
  return IssuedCredential{given, std::clamp(*expiry - wall_clock_now() - kCredentialMargin, kPluginPause,
                                            kLongestCredentialLife)};
}

Result<IssuedCredential> issue_credential(const KubeAccess& access, const std::stop_token& stop) {
  const KubeUser& user = access.user;
  KubeCredential stored = user.fixed;
  for (const auto& [file, contents] : {std::pair(&user.token_file, &stored.token),
                                       {&user.certificate_file, &stored.certificate},
                                       {&user.key_file, &stored.key}}) {
    if (file->empty()) continue;
    *contents = trim(read_file(*file).value_or(""));
    if (contents->empty()) return failure("{} is empty, or cannot be read", printable(*file));
  }
  if (!user.plugin || !stored.token.empty() || !stored.key.empty())
    return IssuedCredential{stored, kCredentialFileLife};
  return run_exec_plugin(*user.plugin, access.endpoint, stop).map_error([&](const std::string& cause) {
    return fmt::format("the credential plugin {} {}", printable(user.plugin->program.command.front()), cause);
  });
}

}  // namespace

Result<KubeCredentials::Shared> KubeCredentials::current(KubeClock::time_point now,
                                                         const std::stop_token& stop) {
  if (now < renew_at_) return latest_;
  const KubeClock::time_point began = KubeClock::now();
  Result<IssuedCredential> issued = issue_credential(access_, stop);
  if (issued && std::ranges::any_of(issued->credential.token, [](char letter) { return letter < ' '; }))
    issued = failure("the token is not one line of plain text");
  renew_at_ = now + (KubeClock::now() - began) + (issued ? issued->life : kPluginPause);
  if (issued) {
    latest_ = std::make_shared<const KubeCredential>(std::move(issued->credential));
  } else if (refused_ || !latest_ || !*latest_) {
    latest_ = tl::unexpected(issued.error());
  }
  refused_ = false;
  return latest_;
}

void KubeCredentials::refused(const Shared& credential, KubeClock::time_point now) {
  if (latest_ != credential || now < heed_refusal_at_) return;
  refused_ = true;
  renew_at_ = KubeClock::time_point::min();
  // A server that refuses everything must not have the plugin run for each request.
  if (access_.user.plugin) heed_refusal_at_ = now + 5 * kPluginPause;
}

}  // namespace quoin::kube::inline client
