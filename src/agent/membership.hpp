#pragma once

#include <optional>
#include <string>

#include "exec/posix.hpp"
#include "model/cluster.hpp"

namespace quoin::agent {

// What a machine remembers of the cluster that it joined, so that `quoin agent` needs no flags again.
struct Membership {
  std::string server;  // A URL.
  std::string pin;
  std::string name;
  std::string credential;
  Labels labels;
  std::string advertise;
  std::optional<std::string> emulate;
  std::string excluded_gpus;
  bool pins_pods = true;
};

std::optional<Membership> read_membership(const Path& state_folder);
void write_membership(const Path& state_folder, const Membership& membership);

}  // namespace quoin::agent
