#pragma once

#include <string>

#include "base/time.hpp"

namespace quoin::inline model {

enum class UsageMode { off, observe, lend, reclaim };

// Where expected run times come from.
enum class Foresight {
  learned,
  time_limits,
  told,  // Each job's `estimate` is its true duration. Only a simulator can arrange that.
};

// Which blocked jobs are nominated for seats, which others may then use only if they leave in time.
enum class Backfill {
  none,
  easy,      // The first blocked job, as in EASY backfill.
  when_due,  // At once for a higher priority, and for any job after `reserve_after`.
};

struct Settings {
  // The keys under `policy`, with their defaults.
  bool gang = true;
  bool topology = true;
  bool coschedule = true;
  bool preemption = true;
  bool health = true;
  Duration probe_every = 24h;
  UsageMode usage = UsageMode::observe;
  Duration topology_wait = 180s;
  Duration grace = 60s;
  Duration lend_after = 5min;
  Duration reclaim_after = 30min;
  Duration reserve_after = 12h;
  Duration fair_share_window = 7 * 24h;
  std::string placer = "quoin";  // By its name in the core's registry. Baselines have their own.
  bool defragment = false;

  // Strategies, by their names in the core's registries. Presets choose them.
  std::string order = "least-work";
  Foresight foresight = Foresight::learned;
  Backfill backfill = Backfill::when_due;
  bool quotas = true;        // Off: queues say who may run where, but not how much.
  bool head_blocks = false;  // The first job that does not fit holds up all behind it.
};

}  // namespace quoin::inline model
