#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "codec/fields_fwd.hpp"

namespace quoin::inline api {

using Environment = std::map<std::string, std::string>;

// How to run each pod of a job. The engine never sees this.
struct LaunchSpec {
  std::vector<std::string> command;
  std::string directory = "/";
  Environment environment;
  std::string stop_signal = "TERM";
  bool signal_all = false;  // Every process hears it, and not only the command.
  std::string account;      // Whom it runs as. The server sets this from the caller.
  int umask = 022;
  std::string output;  // A pattern for the file that takes its output. Empty: Quoin keeps it.
  std::optional<Duration> lease;
  bool allocation = false;  // It only holds its seats, for `quoin exec`.
};

void map_fields(Fields& field, LaunchSpec& launch);

}  // namespace quoin::inline api
