#include <memory>

#include "api/invitation.hpp"
#include "base/format.hpp"
#include "base/parse.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"

namespace quoin::cli {
namespace {

struct InviteOptions : ClientOptions {
  std::string valid = "1h";
  std::string uses = "1";
  std::optional<std::string> replace;
};

int run_invite(const InviteOptions& options) {
  const InvitationOrder order{
      .valid = or_input_error(parse_positive_span(options.valid), "--valid"),
      .uses = static_cast<int>(or_input_error(parse_integer(options.uses, 1, 1'000'000), "--uses")),
      .replace = options.replace};
  const IssuedInvitation issued = Client(options.server).invite(order);
  if (options.json) return print_output(json_output(issued));
  fmt::print(stderr, "Good for {} within {}. Run this there, as root:\n", plural(order.uses, "machine"),
             describe_span(order.valid));
  fmt::print("quoin agent --server {} --token {}{}\n", issued.server, issued.token,
             order.replace ? " --name " + *order.replace : "");
  return 0;
}

}  // namespace

Command invite_command() {
  auto options = std::make_shared<InviteOptions>();
  return client_command("invite", "Print the command that joins another machine", options, run_invite,
                        {{"--valid", "SPAN", "How long its token is good (default 1h)", &options->valid},
                         {"--uses", "N", "How many machines may use it (default 1)", &options->uses},
                         {"--replace", "NAME", "Let a machine take over this name", &options->replace},
                         options->json_argument()});
}

}  // namespace quoin::cli
