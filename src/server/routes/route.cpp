#include "server/routes/route.hpp"

#include <array>
#include <limits>

#include "base/parse.hpp"

namespace quoin {

std::string_view to_string(Clearance clearance) {
  constexpr std::array<std::string_view, 5> kNames = {"anyone", "node", "viewer", "user", "admin"};
  return kNames.at(static_cast<std::size_t>(clearance));
}

Clearance clearance_of(TokenRole role) {
  constexpr std::array kByRole = {Clearance::viewer, Clearance::user, Clearance::admin};
  return kByRole.at(static_cast<std::size_t>(role));
}

std::int64_t Call::number(std::string_view key, std::int64_t least, std::int64_t most,
                          std::int64_t absent) const {
  const auto given = target.query.find(key);
  return given == target.query.end() ? absent
                                     : or_input_error(parse_integer(given->second, least, most), key);
}

StoredJob named_job(const Call& call) {
  const Result<std::int64_t> number =
      parse_integer(call.subject(), 1, std::numeric_limits<std::int64_t>::max() / 2);
  std::optional<StoredJob> job = number ? call.server.controller.jobs().find(JobId(*number)) : std::nullopt;
  if (!job) throw Refused(HttpStatus::not_found, fmt::format("there is no job {}", call.subject()));
  return *std::move(job);
}

NodeId named_node(const Call& call) {
  const std::optional<NodeId> node = call.server.controller.fleet().nodes().find(call.subject());
  if (!node) throw Refused(HttpStatus::not_found, fmt::format("there is no node '{}'", call.subject()));
  return *node;
}

void act_on_jobs(const Call& call, JobAction action, const std::vector<JobId>& ids) {
  Controller& controller = call.server.controller;
  for (const JobId id : ids) {
    const StoredJob* record = controller.jobs().find_open(id);
    if (action == JobAction::release && record != nullptr && record->held_by_admin &&
        call.caller.clearance != Clearance::admin) {
      throw Refused(HttpStatus::forbidden,
                    fmt::format("an admin holds job {}, so only an admin may release it", id.value()));
    }
  }
  for (const JobId id : ids) {
    controller.act(action, id);
    const Job* job = controller.engine().find(id);
    if (job == nullptr) continue;
    bool& held_by_admin = controller.jobs().edit(id).held_by_admin;
    held_by_admin = job->conditions.withheld && (held_by_admin || call.caller.account != job->request->user);
  }
}

}  // namespace quoin
