#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "server/api_listener.hpp"

namespace quoin::cli {

// The flags of `serve` that concern its TCP port.
struct ListenFlags {
  std::optional<std::string> listen;
  std::optional<std::string> advertise;
  std::optional<std::string> certificate;
  std::optional<std::string> key;
  std::optional<std::string> silence;
  bool tls = false;

  std::vector<Argument> arguments();
  [[nodiscard]] std::optional<server::ListenOptions> read() const;  // Throws InputError.
};

// Throws InputError unless it is a host's name or address.
void check_advertised_host(const std::string& host);

}  // namespace quoin::cli
