#include <unistd.h>

#include <memory>

#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "cli/top/screen.hpp"

namespace quoin::cli {
namespace {

constexpr Duration kBetweenFrames = 1s;

struct TopOptions : ClientOptions {
  bool once = false;
};

int run_top(const TopOptions& options) {
  Client client(options.server);
  Overview overview = client.overview();
  if (options.json || options.once || isatty(STDOUT_FILENO) == 0 || isatty(STDIN_FILENO) == 0) {
    return print_output(options.json ? json_output(overview) : top_frame(overview, {}));
  }
  const FullScreen screen;
  for (std::string status = "q quits";;) {
    FullScreen::show(top_frame(overview, FullScreen::size()) + status);
    if (FullScreen::is_told_to_quit(kBetweenFrames)) return 0;
    try {
      overview = client.overview();
      status = "q quits";
    } catch (const ServerUnreachable&) {
      status = "The server does not answer, so this picture is old. q quits";
    }
  }
}

}  // namespace

Command top_command() {
  auto options = std::make_shared<TopOptions>();
  return client_command("top", "Watch GPUs, jobs and the queue, until q", options, run_top,
                        {{"--once", "", "Print one frame", &options->once}, options->json_argument()});
}

}  // namespace quoin::cli
