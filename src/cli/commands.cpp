#include "cli/commands.hpp"

#include "cli/manual/manual.hpp"

namespace quoin::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(demo_command());
  commands.push_back(serve_command());
  commands.push_back(invite_command());
  commands.push_back(agent_command());
  commands.push_back(doctor_command());
  commands.push_back(submit_command());
  commands.push_back(jobs_command());
  commands.push_back(why_command());
  commands.push_back(queues_command());
  commands.push_back(nodes_command());
  commands.push_back(top_command());
  commands.push_back(dashboard_command());
  commands.push_back(logs_command());
  commands.push_back(wait_command());
  commands.push_back(cancel_command());
  commands.push_back(hold_command());
  commands.push_back(release_command());
  commands.push_back(alloc_command());
  commands.push_back(exec_command());
  commands.push_back(drain_command());
  commands.push_back(resume_command());
  commands.push_back(dead_command());
  commands.push_back(remove_command());
  commands.push_back(reserve_command());
  commands.push_back(reservations_command());
  commands.push_back(unreserve_command());
  commands.push_back(reload_command());
  commands.push_back(backup_command());
  commands.push_back(token_command());
  commands.push_back(history_command());
  commands.push_back(kube_command());
  commands.push_back(replay_command());
  commands.push_back(compare_command());
  commands.push_back(pack_command());
  commands.push_back(generate_command());
  commands.push_back(supervise_command());
  commands.push_back(probe_command());
  commands.push_back(manual_command());
  commands.push_back(completion_command());
  return commands;
}

}  // namespace quoin::cli
