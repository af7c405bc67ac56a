#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "agent/joined_agent.hpp"
#include "api/invitation.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/encoding_flag.hpp"
#include "cli/machine_flags.hpp"
#include "config/cluster_file.hpp"
#include "live/daemon.hpp"
#include "live/secrets.hpp"
#include "net/endpoint.hpp"

namespace quoin::cli {
namespace {

struct AgentOptions {
  std::optional<std::string> server;
  std::optional<std::string> token;
  std::optional<std::string> state;
  std::optional<std::string> name;
  std::vector<std::string> labels;
  std::optional<std::string> advertise;
  std::optional<std::string> emulate;
  EncodingFlag encoding;
  MachineFlags machine;
  bool pinning = false;
};

std::optional<JoinToken> given_join_token(const AgentOptions& options) {
  if (options.token) return or_input_error(parse_join_token(*options.token), "--token");
  const char* variable = std::getenv("QUOIN_JOIN_TOKEN");
  if (variable == nullptr || *variable == '\0') return std::nullopt;
  return or_input_error(parse_join_token(variable), "QUOIN_JOIN_TOKEN");
}

// A secret that only this folder can make, and makes again for the same token. So an agent that dies while it
// joins comes back with the credential that the server may already have stored.
std::string credential_for(const Path& state_folder, const JoinToken& token) {
  const Path file = state_folder / "machine.key";
  if (!std::filesystem::exists(file)) create_durably(file, random_secret());
  const std::string key = read_file(file).value_or("");
  if (key.empty()) throw std::runtime_error("cannot read " + file.string());
  return digest_of(token.text() + key);
}

void apply_agent_flags(agent::Membership& membership, const AgentOptions& options) {
  const std::string host = this_host_name();
  if (membership.name.empty()) membership.name = host.substr(0, host.find('.'));
  membership.name = options.name.value_or(membership.name);
  or_input_error(check_machine_name(membership.name), "--name");
  membership.server = options.server.value_or(membership.server);
  if (options.advertise) check_advertised_host(*options.advertise);
  membership.advertise = options.advertise.value_or(membership.advertise);
  if (options.emulate) {
    const bool is_file = std::filesystem::exists(*options.emulate);
    membership.emulate = is_file ? std::filesystem::absolute(*options.emulate).string() : *options.emulate;
  }
  membership.excluded_gpus = options.machine.excluded_gpus.value_or(membership.excluded_gpus);
  membership.pins_pods = (membership.pins_pods || options.pinning) && !options.machine.no_pinning;
  for (const std::string& label : options.labels) {
    const std::size_t equals = label.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("--label: {} is not KEY=VALUE", in_quotes(label)));
    }
    membership.labels[label.substr(0, equals)] = label.substr(equals + 1);
  }
  std::erase_if(membership.labels, [](const auto& label) { return label.second.empty(); });
}

void check_server_url(const agent::Membership& membership) {
  if (membership.server.empty()) throw InputError("--server: give the URL that `quoin invite` printed");
  const Endpoint server = or_input_error(parse_url(membership.server), "--server");
  if (!server.tls && !is_loopback(server.host))
    throw InputError("--server: beyond loopback, it must be https");
  if (server.tls == membership.pin.empty()) {
    throw InputError(fmt::format("--server: the join token is for an {} URL", server.tls ? "http" : "https"));
  }
}

agent::Machine agents_machine(const agent::Membership& membership, const Encoding& encoding,
                              MachineFlags flags) {
  agent::Machine machine;
  if (membership.emulate) {
    auto site = load_site(*membership.emulate, encoding);
    std::vector<NodeSpec>& nodes = site.cluster.nodes;
    for (std::size_t place = 0; site.is_shorthand && place < nodes.size(); ++place) {
      nodes[place].name =
          nodes.size() == 1 ? membership.name : fmt::format("{}-{}", membership.name, place + 1);
    }
    machine = agent::emulate_machine(nodes);
  } else {
    machine = or_input_error(agent::discover_machine(),
                             "found no GPU to offer (--emulate 1x8 pretends to have some)");
    machine.nodes.front().spec.name = membership.name;
  }
  for (agent::LocalNode& node : machine.nodes) {
    for (const auto& [key, value] : membership.labels) node.spec.labels[key] = value;
  }
  flags.excluded_gpus = membership.excluded_gpus;
  flags.no_pinning = !membership.pins_pods;
  return flags.applied_to(std::move(machine));
}

int run_agent(const AgentOptions& options) {
  const Path folder = state_folder_from(options.state);
  const std::optional<JoinToken> token = given_join_token(options);
  const std::optional<agent::Membership> stored = agent::read_membership(folder);
  if (!token && !stored) {
    throw InputError(
        "this machine has not joined a cluster: `quoin invite`, on the server, prints the command");
  }
  agent::Membership membership = stored.value_or(agent::Membership());
  apply_agent_flags(membership, options);
  if (token) membership.pin = token->pin;
  check_server_url(membership);
  agent::Machine machine = agents_machine(membership, options.encoding.read(), options.machine);

  const FileDescriptor lock = lock_state_folder(folder);
  if (token) membership.credential = credential_for(folder, *token);
  const bool joins = !stored || stored->credential != membership.credential;
  if (!joins && stored->name != membership.name) {
    throw InputError(
        fmt::format("--name: this machine joined as {}; another name needs a new token", stored->name));
  }
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  raise_descriptor_limit();
  const DaemonLog log = make_daemon_log(false);
  EventLoop loop;
  const agent::JoinedAgent agent(loop, {.state_folder = folder,
                                        .membership = std::move(membership),
                                        .invitation = joins ? token->secret : "",
                                        .machine = std::move(machine),
                                        .log = log});
  const Subscription terminated = loop.when_signalled(SIGTERM, [&] { loop.stop(); });
  const Subscription interrupted = loop.when_signalled(SIGINT, [&] { loop.stop(); });
  loop.run();
  log("stopped; running jobs carry on, and the next agent will adopt them");
  return 0;
}

}  // namespace

Command agent_command() {
  auto options = std::make_shared<AgentOptions>();
  Command command{
      .name = "agent",
      .summary = "Join this machine to a server, and run its jobs",
      .arguments =
          {
              {"--server", "URL", "As `quoin invite` printed it", &options->server},
              {"--token", "TOKEN", "Likewise, or $QUOIN_JOIN_TOKEN; needed only the first time",
               &options->token},
              {"--state", "DIR", "For its credential, logs and socket (default as for serve)",
               &options->state},
              {"--name", "NAME", "Of the machine and its node (default: the host's)", &options->name},
              {"--label", "KEY=VALUE", "Label its node; an empty value removes the label", &options->labels},
              {"--advertise", "HOST", "Where other machines' pods reach this one", &options->advertise},
              {"--emulate", "CLUSTER", "Pretend to have these nodes: a cluster file, or as 1x8",
               &options->emulate},
              options->encoding.argument(),
          },
      .run = [options] { return run_agent(*options); }};
  options->machine.add_to(command);
  command.arguments.insert(std::ranges::find(command.arguments, "--no-pinning", &Argument::name) + 1,
                           {"--pinning", "", "Undo an earlier --no-pinning", &options->pinning});
  return command;
}

}  // namespace quoin::cli
