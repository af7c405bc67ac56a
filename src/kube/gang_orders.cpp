// What the engine decides for gangs, and what others ask about them.
#include <algorithm>

#include "base/format.hpp"
#include "kube/gangs.hpp"

namespace quoin::kube {
namespace {

constexpr Duration kPauseAfterRefusedBinding = 10s;

PodNotice notice_of_stop(StopCause cause, const std::string& for_whom) {
  switch (cause) {
    case StopCause::preempted:
    case StopCause::time_slice:

      return {"Preempted", "Quoin evicts its gang to make room for " + for_whom};
    case StopCause::moved:
      return {"Preempted", "Quoin evicts its gang to move it to other nodes"};
    case StopCause::time_limit:
      return {"TimeLimitReached", "Quoin evicts it at its time limit", true};
    case StopCause::idle_limit:
      return {"IdleLimitReached", "Quoin evicts it because its GPUs were idle for its queue's max_idle_time",
              true};
    case StopCause::reclaimed:
      return {"Reclaimed", "Quoin evicts it because its GPUs stayed idle", true};
    default:
      return {"NodeFault", "Quoin evicts its gang because a node of it is faulty or gone", true};
  }
}

}  // namespace

bool Gangs::start(const Start& start) {
  const Gang& gang = gangs_.at(gang_of_job_.at(start.job));
  const bool is_first = std::ranges::none_of(
      gang.members, [&](const std::string& uid) { return members_.at(uid).seat.has_value(); });
  for (const auto& [rank, seat] : start.pods) {
    const std::string& uid = gang.uids.at(rank);
    members_.at(uid).seat = seat;
    const auto wanted = [this, uid] {
      return members_.contains(uid) && members_.at(uid).seat && !members_.at(uid).evicted;
    };
    writer_.bind(*cache_.pod(uid), options_.name_of_node(seat.node), wanted,
                 [this, uid](const std::string& cause) { unseat(uid, cause); });
  }
  return is_first;
}

void Gangs::unseat(const std::string& uid, const std::string& refusal) {
  const auto member = members_.find(uid);
  const KubePod* pod = cache_.pod(uid);
  if (member == members_.end() || pod == nullptr || !pod->node.empty()) return;
  member->second.seat.reset();
  member->second.obstacle = {cause::DriverObstacle::Kind::binding_refused, refusal};
  member->second.backs_off_until = driver_.now() + kPauseAfterRefusedBinding;
  options_.notify(*pod, {"BindingRefused", refusal, true});
  review_at(Time(), member->second.gang);
  options_.wake();
}

std::vector<Stop> Gangs::stop(const std::vector<Stop>& stops) {
  std::vector<Stop> carried_out;
  std::map<JobId, std::vector<Stop>> plans;
  for (const Stop& stop : stops) {
    const Job* job = driver_.engine().find(stop.job);
    if (job != nullptr && job->attempt && job->attempt->stopping)
      plans[job->attempt->stopping->for_job.value_or(stop.job)].push_back(stop);
  }
  for (const auto& [preemptor, plan] : plans) {
    std::vector<const KubePod*> victims;
    std::map<JobId, std::string> refusals;
    for (const Stop& stop : plan) {
      const std::size_t before = victims.size();
      std::ranges::copy(pods_to_evict(gangs_.at(gang_of_job_.at(stop.job))), std::back_inserter(victims));
      const std::optional<std::string> budget = cache_.budget_against(victims);
      if (options_.evicts && !budget) continue;
      refusals[stop.job] = options_.evicts ? fmt::format("the disruption budget {} forbids it", *budget)
                                           : "Quoin may evict nothing here";
      victims.resize(before);
    }
    for (const Stop& stop : plan) {
      const std::string& key = gang_of_job_.at(stop.job);
      const auto refuse = [this, stop](const std::string& cause) {
        driver_.tell(StopRefused{stop.job, stop.attempt, cause});
      };
      review_at(Time(), key);
      if (refusals.empty()) {
        evict(gangs_.at(key), notice_of_stop(stop.cause, name_of(preemptor)), refuse);
        carried_out.push_back(stop);
      } else if (refusals.contains(stop.job)) {
        refuse(refusals.at(stop.job));
        shielded_.insert(stop.job);
      } else {
        // Only the plan failed, and the next one may need this job.
        refuse(refusals.begin()->second);
        driver_.tell(EvictionAllowed{stop.job});
      }
    }
  }
  return carried_out;
}

void Gangs::note_changed_budgets() {
  for (const JobId id : std::exchange(shielded_, {})) driver_.tell(EvictionAllowed{id});
}

std::string Gangs::name_of(JobId job) const {
  const std::vector<std::string> uids = pods_of(job);
  const KubePod* pod = uids.empty() ? nullptr : cache_.pod(uids.front());
  if (pod == nullptr) return "another";
  return fmt::format("{}pod {}/{}", uids.size() > 1 ? "the gang of " : "", pod->in_namespace, pod->name);
}

std::vector<const KubePod*> Gangs::pods_to_evict(const Gang& gang) const {
  std::vector<const KubePod*> pods;
  for (const std::string& uid : gang.members) {
    const Member& member = members_.at(uid);
    const KubePod* pod = cache_.pod(uid);
    if (member.seat && !member.evicted && !pod->deleting) pods.push_back(pod);
  }
  return pods;
}

void Gangs::evict(const Gang& gang, const PodNotice& notice,
                  const std::function<void(const std::string& cause)>& on_refused) {
  for (const KubePod* pod : pods_to_evict(gang)) {
    members_.at(pod->uid).evicted = true;
    options_.notify(*pod, notice);
    writer_.evict(*pod, [this, uid = pod->uid, on_refused](const std::string& cause) {
      const auto member = members_.find(uid);
      const KubePod* spared = cache_.pod(uid);
      if (member == members_.end() || spared == nullptr) return;
      member->second.evicted = false;
      if (spared->node.empty()) unseat(uid, cause);  // Its binding may have been dropped for the eviction.
      options_.notify(*spared, {"EvictionRefused", cause, true});
      on_refused(cause);
      review_at(Time(), member->second.gang);
      options_.wake();
    });
  }
}

std::optional<RankedPod> Gangs::seat_of(const std::string& uid) const {
  const auto member = members_.find(uid);
  if (member == members_.end() || !member->second.seat) return std::nullopt;
  const Gang& gang = gangs_.at(member->second.gang);
  const Job* job = gang.job ? driver_.engine().find(*gang.job) : nullptr;
  const int rank = member->second.rank;
  if (job == nullptr || rank < 0 || rank >= std::ssize(gang.uids) || gang.uids[rank] != uid)
    return std::nullopt;
  return RankedPod{job->id, job->attempts, rank};
}

std::vector<JobId> Gangs::jobs() const {
  std::vector<JobId> ids;
  for (const auto& [id, key] : gang_of_job_) {
    if (driver_.engine().find(id) != nullptr) ids.push_back(id);
  }
  return ids;
}

std::vector<std::string> Gangs::pods_of(JobId job) const {
  const auto key = gang_of_job_.find(job);
  if (key == gang_of_job_.end()) return {};
  std::vector<std::string> uids = gangs_.at(key->second).uids;
  std::erase(uids, "");
  return uids;
}

std::vector<std::string> Gangs::waiting_pods() const {
  std::vector<std::pair<Time, std::string>> waiting;
  for (const auto& [uid, member] : members_) {
    const KubePod* pod = member.seat ? nullptr : cache_.pod(uid);
    if (pod != nullptr && !pod->is_over() && !pod->deleting) waiting.emplace_back(pod->created, uid);
  }
  std::ranges::sort(waiting);
  std::vector<std::string> uids;
  uids.reserve(waiting.size());
  for (auto& [created, uid] : waiting) uids.push_back(std::move(uid));
  return uids;
}

Explanation Gangs::why_waiting(const std::string& uid) {
  const auto member = members_.find(uid);
  if (member == members_.end()) return {};
  if (member->second.obstacle) return {*member->second.obstacle};
  const Gang& gang = gangs_.at(member->second.gang);
  if (gang.obstacle) return {*gang.obstacle};
  if (!gang.job) return {};
  Explanation explanation = driver_.engine().explain(driver_.now(), *gang.job);
  // The engine is not told of a pod while others of its gang are being evicted.
  if (!explanation.cause) explanation.cause = cause::GangNotReady{cause::GangNotReady::Wait::earlier_pods};
  const auto name_cordons = [&](auto& cause) {
    if constexpr (requires { cause.shortage.lack; })
      cause.shortage.cordoned_nodes = cache_.cordoned_nodes_for(uid);
  };
  std::visit(name_cordons, *explanation.cause);
  return explanation;
}

}  // namespace quoin::kube
