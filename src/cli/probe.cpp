#include "gpu/probe.hpp"

#include <limits>
#include <memory>
#include <random>

#include "base/parse.hpp"
#include "cli/commands.hpp"

namespace quoin::cli {

// Hidden: the agent and `quoin doctor` run one of these for each card.
Command probe_command() {
  auto uuid = std::make_shared<std::string>();
  auto seed = std::make_shared<std::optional<std::string>>();
  return {.name = std::string(kProbeCommand),
          .arguments = {{"--gpu", "UUID", "The card to probe", uuid.get(), true},
                        {"--seed", "N", "Chooses the inputs (default: random)", seed.get()}},
          .run = [uuid, seed] {
            const std::string text = seed->value_or(std::to_string(std::random_device()()));
            const std::int64_t number =
                or_input_error(parse_integer(text, 0, std::numeric_limits<std::int64_t>::max()), "--seed");
            fmt::print("{}\n", probe_report_json(probe_gpu(*uuid, number)));
            return 0;
          }};
}

}  // namespace quoin::cli
