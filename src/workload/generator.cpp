#include "workload/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "workload/synthetic_parts.hpp"

namespace quoin::inline workload {
namespace {

constexpr int kJobsPerUser = 150;

// A kind of work, with the ranges that its users' habits are drawn from.
struct WorkKind {
  std::string_view name;
  int percent_of_habits;
  std::vector<int> gpus;  // In all.
  Duration typical;
  int priority;
  double checkpoints;  // The chance that it does.
  int longest_burst;   // Of jobs submitted together.
};

const WorkKind& draw_kind(Random& random) {
  static const std::array<WorkKind, 5> kinds = {{
      {"debug", 30, {1, 1, 1, 2, 8}, 3min, 0, 0, 1},
      {"eval", 20, {1, 1, 2, 4}, 15min, 10, 0, 3},
      {"sweep", 15, {1, 1, 2}, 1h, -10, 0.8, 8},
      {"finetune", 25, {4, 8, 8, 16}, 90min, 0, 0.5, 1},
      {"pretrain", 10, {16, 32, 32, 64, 128}, 3h, 0, 0.9, 1},
  }};
  int left = random.between(0, 99);
  for (const WorkKind& kind : kinds) {
    left -= kind.percent_of_habits;
    if (left < 0) return kind;
  }
  return kinds.back();
}

// A job that one user submits again and again under one name.
struct Habit {
  std::shared_ptr<const JobRequest> request;
  Duration typical;
  double comm = 0;
  int longest_burst = 1;
};

Habit draw_habit(int user, int number, int nodes, Random& random) {
  const WorkKind& kind = draw_kind(random);
  const int gpus = random.pick(kind.gpus);
  const int pods = std::clamp(gpus / kSyntheticNodeGpus, 1, std::max(nodes / 2, 1));
  const int pod_gpus = std::min(gpus, kSyntheticNodeGpus);
  const Duration typical = scaled(kind.typical, heavy_tailed(random, 3));

  constexpr std::array<std::string_view, 4> kTeams = {"language", "vision", "speech", "robotics"};
  JobRequest request{.name = fmt::format("{}-{}", kind.name, number),
                     .user = fmt::format("user{}", user + 1),
                     .queue = std::string(kTeams[user % kTeams.size()]),
                     .priority = kind.priority};
  PodGroup& group = request.groups.front();
  group.count = group.minimum = pods;
  group.shape.gpus = whole_gpus(pod_gpus);
  group.shape.cpus = whole_cpus(random.pick<int>({4, 8, 12, 14})) * pod_gpus;
  group.shape.memory = gibibytes(random.pick<int>({32, 64, 128, 240})) * pod_gpus;
  if (random.chance(kind.checkpoints)) request.checkpoint = random.pick<Duration>({15min, 30min, 1h});
  if (pods > 1 && pods <= kNodesPerRack / 2 && random.chance(0.25)) request.topology = "rack";
  request.time_limit = loose_limit(typical, random);
  return {.request = std::make_shared<const JobRequest>(std::move(request)),
          .typical = typical,
          .comm = pods > 1 ? random.between(10, 35) / 100.0 : 0,
          .longest_burst = kind.longest_burst};
}

std::vector<Habit> draw_habits(const GeneratorOptions& options, Random& random) {
  std::vector<Habit> habits;
  for (int user = 0; user < std::max(options.jobs / kJobsPerUser, 8); ++user) {
    for (int left = random.between(2, 6); left > 0; --left) {
      habits.push_back(draw_habit(user, static_cast<int>(habits.size()) + 1, options.nodes, random));
    }
  }
  return habits;
}

Behaviour draw_run(const Habit& habit, Random& random) {
  const bool crashes = random.chance(0.15);
  const Duration duration =
      crashes ? random.between(5, 120) * 1s : scaled(habit.typical, heavy_tailed(random, 8));
  return {.duration = std::min(duration, *habit.request->time_limit), .comm = habit.comm};
}

}  // namespace

Generated generate(const GeneratorOptions& options) {
  Random random(options.seed);
  const std::vector<Habit> habits = draw_habits(options, random);
  Trace trace{.format = "native", .synthetic = true};
  trace.jobs.reserve(options.jobs);
  std::vector<int> bursts;
  for (int left = options.jobs; left > 0; left -= bursts.back()) {
    // The lesser of two draws, so that some users are much busier than others.
    const auto first = random.between<std::size_t>(0, habits.size() - 1);
    const Habit& habit = habits[std::min(first, random.between<std::size_t>(0, habits.size() - 1))];
    bursts.push_back(std::min(left, random.between(1, habit.longest_burst)));
    for (int run = 0; run < bursts.back(); ++run) {
      trace.jobs.push_back({.request = habit.request, .behaviour = draw_run(habit, random)});
    }
  }
  draw_arrivals(trace.jobs, bursts, options, random);
  return {synthetic_cluster(options.nodes), std::move(trace)};
}

}  // namespace quoin::inline workload
