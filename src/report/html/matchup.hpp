#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "report/html/waits.hpp"

// The report's verdict: one contender, measured against one other.
namespace quoin::inline report::inline html {

// Places in `Comparison::contenders`.
struct Matchup {
  std::size_t subject = 0;
  std::optional<std::size_t> rival;
};

// The first candidate meets what really happened only if a baseline reproduces that. Otherwise it meets the
// nearest baseline or, where nothing was recorded, the one with the shortest waits.
Matchup choose_matchup(const Comparison& comparison);

// Each contender's waits, for only those jobs whose wait is known on both sides of the matchup.
std::vector<JobWaits> comparable_waits(const Comparison& comparison, const Matchup& matchup);

// Given time, every policy does all the work. So work is counted up to one date: the last submit.
Time work_cutoff(const Comparison& comparison);

struct Scorecard {
  WaitTotals waits;
  double work_gpu_hours = 0;    // Kept, and done by the cutoff.
  double wasted_gpu_hours = 0;  // Neither useful nor free.
  double all_gpu_hours = 0;     // That the cluster had by the cutoff.
};
Scorecard score_contender(const Trace& trace, const Contender& contender, const JobWaits& waits, Time cutoff);

enum class Edge { worse = -1, level = 0, better = 1 };

// Small differences count as level.
struct Edges {
  Edge mean_wait = Edge::level;
  Edge waiting = Edge::level;
  Edge work = Edge::level;
  Edge waste = Edge::level;

  // "better", "worse", "mixed" or "level".
  [[nodiscard]] std::string_view overall() const;
};
Edges compare_scores(const Scorecard& subject, const Scorecard& rival);

// Who would have results later under the subject. Delays are in seconds, and the worst come first.
struct Setbacks {
  struct LateUser {
    std::string_view name;
    std::int64_t jobs = 0;
    double mean_delay = 0;
  };
  struct LateJob {
    std::size_t job = 0;
    double delay = 0;
  };

  std::int64_t jobs_sooner = 0;
  std::int64_t jobs_level = 0;
  std::int64_t jobs_later = 0;
  std::int64_t users = 0;
  std::int64_t users_later = 0;
  std::vector<LateUser> worst_users;
  std::vector<LateJob> worst_jobs;
};
Setbacks find_setbacks(const Comparison& comparison, const Matchup& matchup,
                       const std::vector<JobWaits>& waits);

}  // namespace quoin::inline report::inline html
