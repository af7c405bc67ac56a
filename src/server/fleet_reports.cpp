// What follows from an agent's report.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/fleet.hpp"

namespace quoin::server {
namespace {

constexpr JobId kHighestAdoptedId{std::uint64_t{1} << 40};  // No report may use up the ids.
constexpr int kTriesWithoutAnAccount = 3;

// Those that it runs or remembers, and those in the page of its journal.
std::vector<const PodStatus*> pods_told_in(const Report& report) {
  std::vector<const PodStatus*> pods;
  pods.reserve(report.pods.size());
  for (const PodStatus& pod : report.pods) pods.push_back(&pod);
  if (!report.journal) return pods;
  for (const PodStatus& pod : report.journal->pods) pods.push_back(&pod);
  return pods;
}

}  // namespace

void Fleet::hear(const std::string& agent, const Report& report) {
  Member& member = members_.at(agent);
  const bool was_shutting_down = std::exchange(member.report, report).shutting_down;
  if (was_shutting_down != report.shutting_down) {
    for (const NodeId id : member.nodes) describe(id);
  }
  member.reported.clear();
  for (const PodStatus& pod : report.pods) member.reported.insert(pod.key);
  // A lost store must not give the ids of jobs that have run to new ones.
  for (const PodStatus* pod : pods_told_in(report))
    jobs_.keep_ids_above(std::min(pod->key.job, kHighestAdoptedId));
  digest_report(agent);

  member.journal.advance(report, nodes_, member.nodes);
  if (member.journal.is_at_end()) unaccounted_for_.erase(agent);
  conclude_restoration();
}

void Fleet::digest_report(const std::string& agent) {
  Member& member = members_.at(agent);
  health_.hear(member.report, member.nodes);
  end_pods(member, pods_told_in(member.report));
  adopt_unknown_attempts(member);

  for (const NodeId id : member.nodes) {
    for (const PodKey& key : std::vector(nodes_[id].written_off)) {
      const auto runs = [&](const PodStatus& pod) { return pod.key == key && !pod.end; };
      if (seat_of(driver_.engine(), key) != nullptr) {  // The commit that should have stored its loss failed.
        end_pod(key, {.outcome = PodOutcome::lost, .reason = "it was given up for lost"});
      } else if (member.link != nullptr && std::ranges::none_of(member.report.pods, runs)) {
        std::erase(nodes_.edit(id).written_off, key);
      }
    }
  }
  book_strays(member);
  note_whole_starts(member);
  remove_vacated_nodes(member);
  to_order_.insert(agent);
}

// The pod that failed first is the cause, and the others may be its victims.
void Fleet::end_pods(const Member& member, std::vector<const PodStatus*> pods) {
  std::erase_if(pods, [](const PodStatus* pod) { return !pod->end; });
  std::ranges::sort(pods, {}, [](const PodStatus* pod) { return std::pair(pod->end->time, pod->key); });
  for (const PodStatus* pod : pods) {
    const Seat* seat = seat_of(driver_.engine(), pod->key);
    if (seat != nullptr && member.nodes.contains(seat->node)) end_pod(pod->key, *pod->end);
  }
}

// The pod must have a seat.
void Fleet::end_pod(const PodKey& key, PodEnd end) {
  const Job& job = *driver_.engine().find(key.job);
  const NodeId node = job.attempt->pods[key.pod].seat.node;
  if (end.status) refused_.note_start(node, job.attempt->began);
  if (end.outcome == PodOutcome::refused && end.lacks_account && job.refusals + 1 >= kTriesWithoutAnAccount) {
    on_pod_ended_(key, {.outcome = PodOutcome::failed, .time = end.time, .reason = end.reason});
  } else {
    const bool gates = end.outcome == PodOutcome::refused && !member_of(node).report.shutting_down &&
                       refused_.note_refusal(node, key, end, job.request->user, driver_.now());
    on_pod_ended_(key, restoration_.judge(key.job, health_.attribute_failure(key, std::move(end))));
    if (gates) {
      log_(fmt::format("{} is {}", nodes_[node].spec.name, *refused_.gate_on(node)));
      describe(node);
    }
  }
  restoration_.hold_if_waiting(key.job);
}

void Fleet::adopt_unknown_attempts(const Member& member) {
  for (const PodStatus* pod : pods_told_in(member.report)) {
    const std::optional<NodeId> node =
        pod->booking ? nodes_.find_even_if_gone(pod->booking->node) : std::nullopt;
    if (node && member.nodes.contains(*node)) restoration_.hear(*pod, *node);
  }
  std::vector<PodStatus> adopted = restoration_.adopt_whole_attempts();
  if (adopted.empty()) return;

  std::ranges::sort(adopted, {}, [](const PodStatus& pod) { return pod.end ? pod.end->time : kNever; });
  std::set<std::string> agents;
  for (const PodStatus& pod : adopted) {
    const std::string& agent = nodes_[seat_of(driver_.engine(), pod.key)->node].agent;
    agents.insert(agent);
    members_.at(agent).jobs.insert(pod.key.job);
    if (pod.end) end_pod(pod.key, *pod.end);
  }
  for (const std::string& agent : agents) book_strays(members_.at(agent));
}

void Fleet::book_strays(Member& member) {
  const auto own_node = [&](const std::string& name) {
    const std::optional<NodeId> id = nodes_.find(name);
    return id && member.nodes.contains(*id) ? id : std::nullopt;
  };
  for (Event& event : member.strays.reconcile(member.report, driver_.engine(), own_node, stray_claims_made_))
    driver_.tell(std::move(event));
}

void Fleet::note_whole_starts(const Member& member) {
  for (const JobId id : member.jobs) {
    const Job* job = driver_.engine().find(id);
    if (job == nullptr || !job->attempt || jobs_.find_open(id)->latest->started_whole) continue;
    const std::vector<Pod>& pods = job->attempt->pods;
    bool whole = true;
    for (int rank = 0; whole && rank < std::ssize(pods); ++rank)
      whole = pods[rank].state != PodState::placed ||
              member_of(pods[rank].seat.node).reported.contains(key_of(*job, rank));
    if (whole) jobs_.edit(id).latest->started_whole = true;
  }
}

void Fleet::conclude_restoration() {
  if (restoration_.awaits_agents() && everyone_has_reported()) restoration_.all_agents_have_reported();
}

}  // namespace quoin::server
