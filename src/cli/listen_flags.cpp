#include "cli/listen_flags.hpp"

#include "base/parse.hpp"
#include "base/text.hpp"

namespace quoin::cli {

std::vector<Argument> ListenFlags::arguments() {
  return {{"--listen", "HOST:PORT", "Also serve TCP, for other machines; beyond loopback, with TLS", &listen},
          {"--advertise", "HOST", "The name or address at which they reach this one", &advertise},
          {"--tls", "", "Use TLS on loopback too", &tls},
          {"--tls-cert", "FILE", "A certificate chain of your own, with its authority last", &certificate},
          {"--tls-key", "FILE", "Its private key", &key},
          {"--silence", "SPAN", "How long an agent may say nothing (default 10s)", &silence}};
}

std::optional<server::ListenOptions> ListenFlags::read() const {
  if (!listen) {
    if (advertise || certificate || key || silence || tls) {
      throw InputError("--advertise, --silence and the flags for TLS need --listen");
    }
    return std::nullopt;
  }
  if (certificate.has_value() != key.has_value()) throw InputError("give both --tls-cert and --tls-key");
  if (advertise) check_advertised_host(*advertise);
  server::ListenOptions options{.endpoint = or_input_error(parse_host_and_port(*listen), "--listen"),
                                .advertise = advertise,
                                .certificate = certificate,
                                .key = key};
  options.endpoint.tls = tls || certificate || !is_loopback(options.endpoint.host);
  if (silence) options.silence = or_input_error(parse_positive_span(*silence), "--silence");
  if (options.silence < 100ms || options.silence > 1h) throw InputError("--silence: give from 0.1s to 1h");
  return options;
}

void check_advertised_host(const std::string& host) {
  const Result<Endpoint> endpoint = parse_host_and_port(host + ":0");
  const bool has_port = host.find(':') != std::string::npos && !is_ip_address(host);
  if (!endpoint || has_port || is_every_address(host)) {
    throw InputError(fmt::format("--advertise: {} is not one host's name or address", in_quotes(host)));
  }
}

}  // namespace quoin::cli
