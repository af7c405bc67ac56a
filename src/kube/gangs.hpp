#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/cache/cache.hpp"
#include "kube/gang_facts.hpp"
#include "kube/pod_writer.hpp"
#include "kube/status/events.hpp"
#include "live/driver.hpp"

namespace quoin::kube {

// One of a gang's pods, as the engine knows it.
struct RankedPod {
  JobId job;
  int attempt = 0;
  int rank = 0;
};

// Keeps one job in the engine for each gang of our pods, and carries out what is decided for it. Whenever a
// member changes, the job is worked out afresh from its pods, so a new leader needs no memory of the last.
class Gangs {
 public:
  struct Options {
    bool evicts = true;
    Duration patience = 30s;  // How long a partly bound gang, or a failed pod's seat, is kept.
    NotifyPod notify;
    std::function<NodeId(const std::string& name)> id_of_node;
    std::function<std::string(NodeId)> name_of_node;
    Task wake;  // There is a gang to review.
  };

  Gangs(LiveDriver& driver, const Cache& cache, PodWriter& writer, Options options);

  void note_pod(const std::string& uid);  // It changed or went, and may not be ours.
  void review_changed();
  [[nodiscard]] Time next_review() const;

  // Returns whether it begins an attempt, and does not only add pods to one.
  bool start(const Start& start);
  // The stops that make room for one job are carried out all together or not at all. Returns those that were.
  std::vector<Stop> stop(const std::vector<Stop>& stops);
  void note_changed_budgets();

  [[nodiscard]] std::optional<RankedPod> seat_of(const std::string& uid) const;
  [[nodiscard]] std::vector<JobId> jobs() const;                    // All that the engine has.
  [[nodiscard]] std::vector<std::string> pods_of(JobId job) const;  // Their uids.
  // Our pods that are not bound and not being bound, by uid, oldest first.
  [[nodiscard]] std::vector<std::string> waiting_pods() const;
  [[nodiscard]] Explanation why_waiting(const std::string& uid);

 private:
  struct Member {
    std::string gang;
    std::optional<Seat> seat;  // From the moment that its binding is decided.
    int rank = -1;
    std::optional<int> whole_with;  // The minimum that its gang last met while it had a seat.
    bool evicted = false;
    bool told_of_mistake = false;
    std::optional<cause::DriverObstacle> obstacle;
    Time backs_off_until;
  };
  struct Vacancy {
    GangPod seat;
    Time until;
  };
  struct Gang {
    std::set<std::string> members;
    std::optional<JobId> job;
    std::vector<std::string> uids;  // By rank.
    std::vector<Vacancy> vacancies;
    std::optional<cause::GangNotReady> obstacle;
    std::optional<Time> short_since;
  };
  // A gang's pods, sorted by whether they are bound, ready to bind or blocked.
  struct GangStatus {
    std::vector<GangPod> seated;  // Including those that are terminating.
    std::vector<GangPod> ready;
    int leaving = 0;
    int blocked = 0;
    int succeeded = 0;
    int minimum = 1;
    bool essential_is_blocked = false;
    std::optional<JobRequest> request;

    [[nodiscard]] int live() const { return static_cast<int>(seated.size()) - leaving; }
  };

  void review(const std::string& key);
  GangStatus status_of(const std::string& key, Gang& gang);
  void report_ends(Gang& gang, const GangStatus& status);
  void keep_vacancies(const std::string& key, Gang& gang, const GangStatus& status);
  void hold_back_if_incomplete(const std::string& key, Gang& gang, GangStatus& status);
  bool is_short_of_pods(const GangStatus& status);
  void roll_back_if_stuck(const std::string& key, Gang& gang, const GangStatus& status);
  void restate(const std::string& key, Gang& gang, GangStatus status);
  void forget_job(Gang& gang);

  [[nodiscard]] std::string name_of(JobId job) const;
  void unseat(const std::string& uid, const std::string& refusal);
  [[nodiscard]] std::vector<const KubePod*> pods_to_evict(const Gang& gang) const;
  void evict(const Gang& gang, const PodNotice& notice,
             const std::function<void(const std::string& cause)>& on_refused);
  void review_at(Time time, const std::string& key) { reviews_.emplace(time, key); }

  LiveDriver& driver_;
  const Cache& cache_;
  PodWriter& writer_;
  Options options_;
  std::unordered_map<std::string, Member> members_;
  std::unordered_map<std::string, Gang> gangs_;
  std::map<JobId, std::string> gang_of_job_;
  std::set<std::pair<Time, std::string>> reviews_;
  std::set<JobId> shielded_;  // By a disruption budget, when last asked.
  JobId last_job_;
};

}  // namespace quoin::kube
