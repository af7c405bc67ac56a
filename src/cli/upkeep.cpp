// `reload` and `backup`.
#include <memory>

#include "base/format.hpp"
#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "server/store_file.hpp"

namespace quoin::cli {

Command reload_command() {
  const auto reload = [](const ClientOptions& options) {
    Client(options.server).reload();
    return print_output("The cluster file is in force.\n");
  };
  return client_command("reload", "Make the server read its cluster file again",
                        std::make_shared<ClientOptions>(), reload, {});
}

Command backup_command() {
  struct BackupOptions {
    std::string copy;
    std::optional<std::string> state;
  };
  auto options = std::make_shared<BackupOptions>();
  return {.name = "backup",
          .summary = "Copy the store, also while its server runs",
          .arguments = {{"FILE", "", "Where to put the copy; it must not exist", &options->copy, true},
                        {"--state", "DIR", "The server's folder (default ~/.local/state/quoin)",
                         &options->state}},
          .run = [options] {
            server::back_up_store(server::store_in(options->state ? std::filesystem::path(*options->state)
                                                                  : default_state_folder()),
                                  options->copy);
            return 0;
          }};
}

}  // namespace quoin::cli
