#include "server/fleet.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "server/pod_slots.hpp"

namespace quoin::server {
namespace {

constexpr Duration kSilenceBeforeRollback = 10s;  // Longer than an agent takes to restart.
constexpr Duration kLeaseMargin = 2s;             // For the node to act, and for its clock to run slow.
constexpr Duration kCheckSilentAgentsEvery = 500ms;
constexpr JobId kHighestAdoptedId{std::uint64_t{1} << 40};  // No report may use up the ids.
// Orders must fit in one message. An agent that lacks a launch spec sends a report, and then gets more.
constexpr std::size_t kLaunchBytesPerOrders = std::size_t{2} << 20;

std::size_t bytes_in(const LaunchSpec& launch) {
  std::size_t bytes = launch.directory.size() + launch.output.size();
  for (const std::string& word : launch.command) bytes += word.size() + 1;
  for (const auto& [name, value] : launch.environment) bytes += name.size() + value.size();
  return bytes;
}

}  // namespace

Fleet::Fleet(LiveDriver& driver, const Store& store, JobRecords& jobs, DaemonLog log, OnPodEnded on_pod_ended)
    : driver_(driver),
      jobs_(jobs),
      log_(std::move(log)),
      on_pod_ended_(std::move(on_pod_ended)),
      nodes_(store) {
  for (const StoredNode& node : nodes_.all()) {
    members_[node.agent].nodes.insert(node.id);
    members_[node.agent].silent_since = driver.now();
    silent_.insert(node.agent);
  }
}

void Fleet::introduce(const std::vector<NodeSpec>& described) {
  described_.clear();
  for (const NodeSpec& node : described) {
    described_[node.name] = node;
    described_.try_emplace(node.name.substr(0, node.name.find('.')), node);
  }
  for (const auto& [id, record] : jobs_.open()) track(record);
  for (const StoredNode& node : nodes_.all()) describe(node.id);
  health_.introduce();
  for (auto& [agent, member] : members_) {
    member.strays = {};
    digest_report(agent);
  }
}

void Fleet::describe(NodeId id) {
  const StoredNode& node = nodes_[id];
  if (!node.present) {
    leaving_.insert(id);
    return driver_.tell(NodeStateChanged{id, NodeState::drained, "it is being removed", true});
  }
  leaving_.erase(id);
  NodeSpec spec = node.spec;
  if (const auto entry = described_.find(spec.name); entry != described_.end()) {
    for (const auto& [name, value] : entry->second.labels) spec.labels[name] = value;
    for (const auto& [name, amount] : entry->second.resources) spec.resources[name] = amount;
    if (entry->second.gpu_watts) spec.gpu_watts = entry->second.gpu_watts;
  }
  driver_.tell(NodeReported{id, with_pod_slots(std::move(spec))});
  // A node without its agent is not down, since its pods may still run.
  const bool unreachable = link_to(id) == nullptr;
  driver_.tell(NodeStateChanged{id, node.drained || unreachable ? NodeState::drained : NodeState::ready,
                                unreachable ? "its agent is not connected" : node.drain_reason, unreachable});
}

Result<void> Fleet::connect(const std::string& agent, const Hello& hello, AgentLink& link) {
  if (hello.version != kAgentProtocolVersion)
    return failure("the agent speaks version {}, and the server {}", hello.version, kAgentProtocolVersion);
  for (const NodeSpec& spec : hello.nodes) {
    const std::optional<NodeId> known = nodes_.find_even_if_gone(spec.name);
    if (!known || nodes_[*known].agent == agent) continue;
    // Pods outlive their node's name, and the name's next owner would be told to run them again.
    if (nodes_[*known].present ||
        std::ranges::count(pods_of(member_of(*known)), *known, &SeatedKey::node) > 0)
      return failure("the node {} belongs to another machine", in_quotes(spec.name));
  }
  Member& member = members_[agent];
  // An agent with a new state folder cannot tell which of its pods have already run.
  for (const SeatedKey& pod : pods_of(member)) {
    const std::string& earlier = nodes_[pod.node].incarnation;
    if (!earlier.empty() && earlier != hello.incarnation) write_off(pod, "its node's agent lost its state");
  }
  for (const NodeSpec& spec : hello.nodes) {
    if (const auto known = nodes_.find_even_if_gone(spec.name); known && nodes_[*known].agent != agent)
      members_.at(nodes_[*known].agent).nodes.erase(*known);
  }
  const std::vector<NodeId> named = nodes_.enrol(agent, hello);
  for (const NodeId id : member.nodes) {
    if (nodes_[id].present && std::ranges::count(named, id) == 0) nodes_.edit(id).present = false;
  }
  member.nodes.insert(named.begin(), named.end());
  member.link = &link;
  silent_.erase(agent);
  for (const NodeId id : member.nodes) describe(id);
  hear(agent, hello.report);
  return {};
}

void Fleet::hear(const std::string& agent, const Report& report) {
  Member& member = members_.at(agent);
  member.report = report;
  member.reported.clear();
  for (const PodStatus& pod : report.pods) member.reported.insert(pod.key);
  // A lost store must not give the ids of running jobs to new ones.
  for (const PodStatus& pod : report.pods) jobs_.keep_ids_above(std::min(pod.key.job, kHighestAdoptedId));
  digest_report(agent);
}

void Fleet::digest_report(const std::string& agent) {
  Member& member = members_.at(agent);
  const auto is_here = [&](const PodKey& key) {
    const Seat* seat = seat_of(driver_.engine(), key);
    return seat != nullptr && member.nodes.contains(seat->node);
  };
  std::vector<const PodStatus*> ended;
  std::set<PodKey> running;
  for (const PodStatus& pod : member.report.pods) {
    if (pod.end) ended.push_back(&pod);
    if (!pod.end) running.insert(pod.key);
  }
  health_.hear(member.report, member.nodes);
  // The pod that failed first is the cause, and the others may be its victims.
  std::ranges::sort(ended, {}, [](const PodStatus* pod) { return std::pair(pod->end->time, pod->key); });
  for (const PodStatus* pod : ended) {
    if (is_here(pod->key)) on_pod_ended_(pod->key, health_.attribute_failure(pod->key, *pod->end));
  }
  for (const NodeId id : member.nodes) {
    for (const PodKey& key : std::vector(nodes_[id].written_off)) {
      if (is_here(key)) {  // The commit that should have stored its loss failed.
        on_pod_ended_(key, {.outcome = PodOutcome::lost, .reason = "it was given up for lost"});
      } else if (member.link != nullptr && !running.contains(key)) {
        std::erase(nodes_.edit(id).written_off, key);
      }
    }
  }
  const auto own_node = [&](const std::string& name) {
    const std::optional<NodeId> id = nodes_.find(name);
    return id && member.nodes.contains(*id) ? id : std::nullopt;
  };
  for (Event& event : member.strays.reconcile(member.report, driver_.engine(), own_node, stray_claims_made_))
    driver_.tell(std::move(event));
  note_whole_starts(member);
  remove_vacated_nodes(member);
  to_order_.insert(agent);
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

// Removing a node stops its jobs, which a rename must not do. So the node is removed once they have ended.
void Fleet::remove_vacated_nodes(const Member& member) {
  if (leaving_.empty()) return;
  const std::vector<SeatedKey> pods = pods_of(member);
  for (const NodeId node : member.nodes) {
    if (std::ranges::count(pods, node, &SeatedKey::node) == 0 && leaving_.erase(node) != 0)
      driver_.tell(NodeRemoved{node});
  }
}

void Fleet::disconnect(const std::string& agent, Time now) {
  const auto member = members_.find(agent);
  if (member == members_.end() || member->second.link == nullptr) return;
  member->second.link = nullptr;
  member->second.silent_since = now;
  silent_.insert(agent);
  for (const NodeId id : member->second.nodes) {
    describe(id);
    health_.call_off_probes(id);
  }
}

void Fleet::set_drained(NodeId node, bool drained, std::string reason) {
  log_(fmt::format("{} is {}{}{}", nodes_[node].spec.name, drained ? "drained" : "resumed",
                   reason.empty() ? "" : ": ", reason));
  nodes_.edit(node).drained = drained;
  nodes_.edit(node).drain_reason = drained ? std::move(reason) : "";
  if (!drained) health_.repair(node);
  describe(node);
}

Result<void> Fleet::confirm_dead(NodeId node) {
  if (link_to(node) != nullptr)
    return failure("{} is not dead: its agent is connected. Drain it, or stop its agent first",
                   nodes_[node].spec.name);
  for (const SeatedKey& pod : pods_of(member_of(node))) {
    if (pod.node == node || !nodes_[pod.node].present) write_off(pod, "its node was confirmed dead");
  }
  return {};
}

Result<void> Fleet::remove(NodeId node) {
  return confirm_dead(node).map([&] {
    nodes_.edit(node).present = false;
    describe(node);
    remove_vacated_nodes(member_of(node));
  });
}

void Fleet::write_off(const SeatedKey& pod, const std::string& reason) {
  nodes_.edit(pod.node).written_off.push_back(pod.key);
  on_pod_ended_(pod.key, {.outcome = PodOutcome::lost, .reason = reason});
}

Time Fleet::handle_silent_agents(Time now) {
  Time next = kNever;
  for (const std::string& agent : silent_) {
    const Member& member = members_.at(agent);
    for (const SeatedKey& pod : pods_of(member)) {
      next = now + kCheckSilentAgentsEvery;
      const StoredJob& record = *jobs_.find_open(pod.key.job);
      const StoredAttempt& attempt = *record.latest;
      const std::optional<Duration> lease = jobs_.launch(pod.key.job)->lease;
      const Duration silence = now - member.silent_since;
      const bool may_not_have_started = !attempt.started_whole && !member.reported.contains(pod.key);
      if (lease && silence >= *lease + attempt.longest_grace + kLeaseMargin) {
        write_off(pod, "its lease ran out");
      } else if (may_not_have_started && silence >= kSilenceBeforeRollback && !record.job.attempt->stopping) {
        jobs_.edit(pod.key.job);
        driver_.tell(StartAbandoned{pod.key.job, pod.key.attempt,
                                    nodes_[pod.node].spec.name + " fell silent as it started"});
      }
    }
  }
  return next;
}

bool Fleet::everyone_is_connected() const {
  return std::ranges::none_of(silent_, [&](const std::string& agent) {
    return std::ranges::any_of(members_.at(agent).nodes, [&](NodeId id) { return nodes_[id].present; });
  });
}

void Fleet::track(const StoredJob& record) {
  if (!record.is_seated()) return;
  for (const Pod& pod : record.job.attempt->pods) {
    if (pod.state != PodState::placed) continue;
    const std::string& agent = nodes_[pod.seat.node].agent;
    members_.at(agent).jobs.insert(record.job.id);
    to_order_.insert(agent);
  }
}

void Fleet::note(const Probe& probe, Time now) {
  health_.note(probe, now);
  to_order_.insert(nodes_[probe.node].agent);
}

std::vector<Fleet::SeatedKey> Fleet::pods_of(const Member& member) const {
  std::vector<SeatedKey> seated;
  for (const JobId id : member.jobs) {
    const Job* job = driver_.engine().find(id);
    if (job == nullptr || !job->attempt) continue;
    const std::vector<Pod>& pods = job->attempt->pods;
    for (int rank = 0; rank < std::ssize(pods); ++rank) {
      if (pods[rank].state == PodState::placed && member.nodes.contains(pods[rank].seat.node))
        seated.push_back({key_of(*job, rank), pods[rank].seat.node});
    }
  }
  return seated;
}

void Fleet::send_orders() {
  nodes_.changes_are_stored();
  for (const std::string& agent : std::exchange(to_order_, {})) {
    Member& member = members_.at(agent);
    if (member.link != nullptr) member.link->send(orders_for(member));
  }
}

// Orders follow from the stored facts alone, so a restart gives the same ones.
Orders Fleet::orders_for(Member& member) {
  Orders orders;
  const std::vector<SeatedKey> seated = pods_of(member);
  member.jobs.clear();
  std::size_t launch_bytes = 0;
  for (const auto& [key, node] : seated) {
    member.jobs.insert(key.job);
    const StoredJob& record = *jobs_.find_open(key.job);
    const Attempt& attempt = *record.job.attempt;
    const Pod& pod = attempt.pods[key.pod];
    const std::shared_ptr<const LaunchSpec> launch = jobs_.launch(key.job);
    const bool launches = !member.reported.contains(key) && launch_bytes < kLaunchBytesPerOrders;
    if (launches) launch_bytes += bytes_in(*launch);
    orders.pods.push_back({.key = key,
                           .booking = {.node = nodes_[node].spec.name,
                                       .devices = pod.seat.devices,
                                       .shape = record.job.request->groups[pod.group].shape},
                           .pods = static_cast<int>(attempt.pods.size()),
                           .rendezvous = record.latest->rendezvous,
                           .launch = launches ? launch : nullptr,
                           .grace = record.latest->grace,
                           .lease = nodes_[node].agent == kBuiltInAgent ? std::nullopt : launch->lease,
                           .stop = attempt.stopping.has_value(),
                           .guest = attempt.role == Role::guest});
  }
  for (const NodeId id : member.nodes)
    std::ranges::copy(nodes_[id].written_off, std::back_inserter(orders.written_off));
  for (const NodeId id : member.nodes) health_.add_orders(id, orders);
  return orders;
}

AgentLink* Fleet::link_to(NodeId node) const { return member_of(node).link; }

std::optional<Time> Fleet::silent_since(NodeId node) const {
  const Member& member = member_of(node);
  return member.link == nullptr ? std::optional(member.silent_since) : std::nullopt;
}

}  // namespace quoin::server
