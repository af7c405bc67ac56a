#include "server/admission.hpp"

#include <algorithm>

#include "config/request_fields.hpp"
#include "exec/signals.hpp"

namespace quoin {
namespace {

bool has_nul(const std::string& text) { return text.find('\0') != std::string::npos; }

}  // namespace

JobRequest read_request(const Submission& submission, const Caller& caller) {
  Result<JobRequest> request = request_from_fields(submission.request);
  if (!request) throw InputError(request.error());
  if (request->user.empty()) request->user = caller.account;
  return *std::move(request);
}

void check_launch(const LaunchSpec& launch) {
  if (launch.command.empty() || launch.command.front().empty())
    throw InputError("command: there is nothing to run");
  if (std::ranges::any_of(launch.command, has_nul)) throw InputError("command: it holds a NUL byte");
  if (!launch.directory.starts_with('/') || has_nul(launch.directory)) {
    throw InputError("directory: it must be an absolute path");
  }
  for (const auto& [name, value] : launch.environment) {
    if (name.empty() || name.find('=') != std::string::npos || has_nul(name) || has_nul(value)) {
      throw InputError(fmt::format("environment: '{}' cannot be set", name));
    }
  }
  or_input_error(parse_stop_signal(launch.stop_signal), "signal");
}

}  // namespace quoin
