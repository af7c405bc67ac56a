#include <memory>

#include "cli/commands.hpp"
#include "exec/spawn.hpp"
#include "exec/supervisor.hpp"

namespace quoin::cli {

// Hidden: the agent runs one of these for each pod.
Command supervise_command() {
  auto folder = std::make_shared<std::string>();
  return {.name = std::string(kSuperviseCommand),
          .arguments = {{"FOLDER", "", "The pod's folder", folder.get(), true}},
          .run = [folder] {
            supervise(PodFolder(*folder));
            return 0;
          }};
}

}  // namespace quoin::cli
