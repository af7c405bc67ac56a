#include <unistd.h>

#include <memory>

#include "cli/client_options.hpp"
#include "cli/commands.hpp"
#include "cli/top/screen.hpp"
#include "codec/codec.hpp"
#include "report/json_text.hpp"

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
    fmt::print("{}", options.json ? json_text(encode(overview)) : top_frame(overview, {}));
    return 0;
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
  return {.name = "top",
          .summary = "Watch GPUs, jobs and the queue, until q",
          .arguments = {{"--once", "", "Print one frame", &options->once},
                        options->json_argument(),
                        options->server_argument(),
                        options->token_argument()},
          .run = [options] { return run_top(*options); }};
}

}  // namespace quoin::cli
