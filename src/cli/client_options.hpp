#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/client.hpp"
#include "cli/command.hpp"

// What the commands that talk to a server share.
namespace quoin::cli {

struct ClientOptions {
  ServerChoice server;
  bool json = false;

  Argument server_argument();
  Argument token_argument();
  Argument json_argument();
};

Argument job_id_argument(std::string& text);
JobId read_job_id(const std::string& text);

std::string describe_time_until(Time time, Time now);  // "in 3h 51m", or "soon"

// Calls `poll` until it returns true, less and less often. It rides out a restart of the server.
void poll_server(const std::function<bool()>& poll);

}  // namespace quoin::cli
