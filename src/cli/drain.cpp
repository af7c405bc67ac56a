// The commands that change a node: `drain`, `resume`, `dead` and `remove`.
#include <memory>

#include "base/format.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"

namespace quoin::cli {
namespace {

struct NodeChangeOptions : ClientOptions {
  std::string node;
  NodeChange change;
};

int run_node_change(const std::string& verb, const NodeChangeOptions& options) {
  const NodeView node = Client(options.server).change_node(options.node, verb, options.change);
  if (options.json) return print_output(json_output(node));
  fmt::print("{} is {}", printable(node.name), to_string(node.state));
  if (!node.reason.empty()) fmt::print(" ({})", printable(node.reason));
  if (node.state != NodeState::ready && node.gpus_held > MilliGpus())
    fmt::print("; running jobs still hold {} there", describe_gpus(node.gpus_held));
  fmt::print("\n");
  return 0;
}

Command node_change_command(const std::string& verb, std::string summary, const char* reason_help = nullptr) {
  auto options = std::make_shared<NodeChangeOptions>();
  Command command = client_command(
      verb, std::move(summary), options, std::bind_front(run_node_change, verb),
      {{"NODE", "", "Its name, as `quoin nodes` lists it", &options->node, true}, options->json_argument()});
  if (reason_help != nullptr)
    command.arguments.push_back({"--reason", "TEXT", reason_help, &options->change.reason});
  return command;
}

}  // namespace

Command drain_command() {
  return node_change_command("drain", "Start nothing new on a node; its jobs run on",
                             "Why, for `quoin nodes` to show");
}

Command resume_command() {
  return node_change_command("resume", "Put a node back in service, and lift its gates",
                             "Why, for the server's log");
}

Command dead_command() {
  return node_change_command("dead", "Confirm that a silent node is dead, so that its jobs queue again");
}

Command remove_command() {
  return node_change_command("remove", "Take a silent node out of the cluster for good");
}

}  // namespace quoin::cli
