#include "server/admission.hpp"

#include <algorithm>

#include "config/request_fields.hpp"
#include "exec/output_pattern.hpp"
#include "exec/signals.hpp"

namespace quoin::server {
namespace {

bool has_nul(const std::string& text) { return text.find('\0') != std::string::npos; }

}  // namespace

JobRequest read_request(const Submission& submission, const Caller& caller) {
  Result<JobRequest> request = request_from_fields(submission.request);
  if (!request) throw InputError(request.error());
  if (request->user.empty()) request->user = caller.account;
  // Nobody would be there to use a second attempt.
  if (submission.launch.allocation) {
    request->requeue = false;
    request->retries = 0;
  }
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
  if (launch.lease && (*launch.lease < 5s || *launch.lease > 365 * 24h))
    throw InputError("lease: give from 5s to a year");
  or_input_error(parse_stop_signal(launch.stop_signal), "signal");
  or_input_error(expand_output_pattern(launch.output, {}), "output");
  if (launch.umask < 0 || launch.umask > 0777)
    throw InputError("umask: it must be from 0 to 511, which is octal 777");
}

}  // namespace quoin::server
