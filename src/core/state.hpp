#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/health/health.hpp"
#include "core/jobs/job_table.hpp"
#include "core/jobs/ties.hpp"
#include "core/jobs/timeline.hpp"
#include "core/order/order.hpp"
#include "core/packing/request_mix.hpp"
#include "core/placement/demand_table.hpp"
#include "core/predict/predictor.hpp"
#include "core/quota/accounts.hpp"
#include "core/usage/site_usage.hpp"
#include "model/decision.hpp"
#include "model/event.hpp"

namespace quoin {

// The one state that every capability shares.
struct State {
  State(Rules site_rules, DriverTraits driver);

  [[nodiscard]] const Settings& settings() const { return rules.settings; }

  Rules rules;
  DriverTraits traits;
  const Order& order;
  Time now;
  bool picture_complete = false;

  // Facts.
  struct Foreign {
    ForeignClaimed report;
    Shape shape;
    ClaimId claim;
  };
  Inventory inventory;
  JobTable jobs;
  std::map<ForeignId, Foreign> foreign;
  std::map<WindowId, Window> windows;

  Health health;  // Its own facts, history and indexes.

  // What is learned.
  Predictor predictor;
  Accounts accounts;
  RequestMix mix;
  Memory<Amount> appetites{8192};

  // What is measured.
  SiteUsage usage;

  // Indexes, which rebuild_indexes() derives from the facts.
  bool indexes_are_stale = true;
  std::set<std::string> changed_node_sets;  // Their demands have yet to be judged again.
  std::optional<DemandTable> demands;
  std::optional<Ledger> ledger;
  std::optional<Placer> placer;  // Dropped when the mix changes.
  WaitingRoom waiting;
  Ties ties;
  Timeline alarms;
  Timeline reviews;   // These wait for the next pass, instead of waking the driver.
  Timeline releases;  // The one timeline of expected ends. Read it through current_releases().
  Timeline window_edges;
  std::set<JobId> holders;
  std::uint64_t openings = 1;         // Counts each time that capacity comes free.
  std::uint64_t sought_arrivals = 0;  // Those of them that were the coming of a pod which others seek.
  std::map<int, int> preemptible_by_priority;  // How many such jobs run.

  // Counts of the changes that may make an eviction plan possible. See prospects_of().
  struct {
    std::uint64_t pods_ended = 0;
    std::uint64_t for_all = 0;
    std::map<int, std::uint64_t> up_to_priority;
  } prospects;

  // Since the last pass.
  std::vector<NodeId> changed_nodes;
  std::uint64_t openings_at_last_pass = 0;
  Time retry_at = kNever;  // A job may then be luckier, though nothing has happened.

  std::optional<std::map<JobId, Time>> start_estimates;  // Worked out on request, and dropped at any change.
  std::vector<Decision> decisions;                       // Not yet handed to the driver.
};

}  // namespace quoin
