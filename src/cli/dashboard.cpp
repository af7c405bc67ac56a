#include "api/dashboard.hpp"

#include <cstdio>
#include <memory>

#include "base/format.hpp"
#include "base/parse.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "exec/posix.hpp"
#include "net/endpoint.hpp"

namespace quoin::cli {
namespace {

struct DashboardOptions : ClientOptions {
  std::optional<std::string> expires;
};

int run_dashboard(const DashboardOptions& options) {
  SignInOrder order;
  if (options.expires) order.lifetime = or_input_error(parse_positive_span(*options.expires), "--expires");
  const SignIn sign_in = Client(options.server).sign_in(order);
  fmt::print("{}\n", printable(sign_in.link()));
  std::fflush(stdout);
  fmt::print(stderr,
             "Whoever opens this link sees what you may see, and can change nothing. It expires {}.\n",
             describe_time_until(sign_in.expires, wall_clock_now()));
  if (const Result<Endpoint> server = parse_url(sign_in.url); server && is_loopback(server->host)) {
    fmt::print(stderr, "If your browser is on another machine, first run there:\n  ssh -N -L {}:{} {}\n",
               server->port, server->authority(), this_host_name());
  }
  return 0;
}

}  // namespace

Command dashboard_command() {
  auto options = std::make_shared<DashboardOptions>();
  return client_command(
      "dashboard", "Print a link that signs you in to the dashboard", options, run_dashboard,
      {{"--expires", "SPAN", "How long it works (default 1h, at most 24h)", &options->expires}});
}

}  // namespace quoin::cli
