#include <memory>

#include "cli/commands.hpp"
#include "cli/demo/scenes.hpp"

namespace quoin::cli {
namespace {

int run_demo(bool keep) {
  Demo demo{std::string(kDemoCluster)};
  bool played_to_the_end = false;
  try {
    Demo::say(fmt::format("This is `quoin serve --emulate {}`: two nodes of eight GPUs.", kDemoCluster));
    Demo::say("The GPUs are emulated. The scheduler, its store and the jobs' processes are real.");
    int number = 0;
    for (const Scene& scene : demo_scenes()) {
      Demo::say(fmt::format("\n{}. {}", ++number, scene.title));
      scene.play(demo);
    }
    played_to_the_end = true;
    if (keep) {
      Demo::say(
          fmt::format("\nThe server stays up. Its dashboard:\n"
                      "  {}\n"
                      "In another terminal:\n"
                      "  export QUOIN_SERVER={}\n"
                      "  quoin top\n"
                      "Ctrl-C here ends it and its jobs, and removes its files.",
                      Client(demo.address()).sign_in({.lifetime = 24h}).link(), demo.address()));
      Demo::stay_until_interrupted();
    }
    Demo::say("\nTo submit jobs of your own, run `quoin demo --keep` or `quoin serve --emulate 2x8`.");
  } catch (const DemoInterrupted&) {
    Demo::say("\nCleaning up.");
  }
  return played_to_the_end ? 0 : 1;
}

}  // namespace

Command demo_command() {
  auto keep = std::make_shared<bool>(false);
  return {.name = "demo",
          .summary = "Watch the scheduler run short jobs on emulated GPUs",
          .arguments = {{"--keep", "", "Stay up afterwards, until Ctrl-C", keep.get()}},
          .run = [keep] { return run_demo(*keep); }};
}

}  // namespace quoin::cli
