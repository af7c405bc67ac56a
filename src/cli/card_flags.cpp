#include "cli/card_flags.hpp"

#include "base/text.hpp"
#include "gpu/gpu.hpp"

namespace quoin::cli {

std::vector<Argument> CardFlags::arguments() {
  return {{"--exclude-gpus", "LIST", "Never hand out these GPUs: numbers or UUIDs, as 0,3", &excluded},
          {"--no-pinning", "", "Do not pin pods to the cores next to their GPUs", &no_pinning}};
}

agent::Machine CardFlags::applied_to(agent::Machine machine) const {
  const std::string list = excluded.value_or("");
  for (const std::string_view name : split_list(list, ",")) {
    Result<void> outcome = failure("this machine has no GPUs");
    for (agent::LocalNode& node : machine.nodes) {
      const Result<void> here = exclude_gpu(node.gpus, name);
      if (!outcome) outcome = here;
    }
    or_input_error(outcome, "--exclude-gpus");
  }
  for (agent::LocalNode& node : machine.nodes) {
    if (!machine.emulated) agent::describe_offered_gpus(node);
    if (!no_pinning && !machine.emulated) node.neighbourhoods = find_neighbourhoods(node.gpus);
    for (std::size_t device = 0; device < node.gpus.size(); ++device) {
      const std::string& why = node.gpus[device].skipped;
      if (!why.empty())
        fmt::print(stderr, "quoin: GPU {} of {} is skipped: {}\n", device, node.spec.name, why);
    }
  }
  return machine;
}

}  // namespace quoin::cli
