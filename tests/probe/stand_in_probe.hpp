#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "gpu/probe.hpp"
#include "support/program.hpp"

namespace quoin {

struct StandInProbe {
  std::string uuid = "GPU-second";
  std::string card = "80";
  int seed = 1;
  std::filesystem::path drivers = std::filesystem::path(quoin_binary()).replace_filename("stand-in");
};

// Runs the real command on the stand-in driver, whose source lists the faults and the kinds of card.
inline ProbeReport probe_with(const std::string& fault, const StandInProbe& probe = {}) {
  const ProgramResult run =
      run_program({"env", "LD_LIBRARY_PATH=" + probe.drivers.string(), "STAND_IN_CUDA=" + fault,
                   "STAND_IN_CUDA_CARD=" + probe.card, quoin_binary(), "probe", "--gpu", probe.uuid, "--seed",
                   std::to_string(probe.seed)});
  EXPECT_EQ(run.status, 0) << run.err;
  return parse_probe_report(run.out).value();
}

}  // namespace quoin
