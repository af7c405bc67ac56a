#include <cmath>
#include <limits>
#include <memory>

#include "base/parse.hpp"
#include "cli/commands.hpp"
#include "cli/encoding_flag.hpp"
#include "cli/own_files.hpp"
#include "config/policy.hpp"
#include "report/json_text.hpp"
#include "report/packing_summary.hpp"
#include "workload/openb.hpp"

namespace quoin::cli {
namespace {

struct PackFlags {
  std::string pods;
  std::string cluster;
  std::optional<std::string> placer;
  std::vector<std::string> assignments;
  std::optional<std::string> inflate;
  std::optional<std::string> seed;
  std::optional<std::string> placements;
  std::optional<std::string> pods_out;
  EncodingFlag encoding;
  bool json = false;
};

Cluster cluster_to_pack(const PackFlags& flags) {
  Cluster cluster = load_node_list_or_cluster(flags.cluster, flags.encoding.read());
  if (sim::gpu_capacity(cluster.nodes) == MilliGpus())
    throw InputError(fmt::format("{}: no node has a GPU", flags.cluster));
  apply_assignments(cluster.rules.settings, flags.assignments);
  if (flags.placer) or_input_error(set_setting(cluster.rules.settings, "placer", *flags.placer), "--placer");
  return cluster;
}

MilliGpus inflation_target(const std::string& factor, const Cluster& cluster) {
  const double times = or_input_error(parse_number(factor, 0.001, 100), "--inflate");
  return MilliGpus(std::llround(times * static_cast<double>(sim::gpu_capacity(cluster.nodes).count())));
}

// As published, these give a tie to the first node in an order that is drawn once for each run.
bool breaks_ties_at_random(std::string_view placer) { return placer == "fgd" || placer == "best-fit"; }

int run_pack(const PackFlags& flags) {
  refuse_to_overwrite({flags.pods, flags.cluster},
                      {{"--placements", flags.placements}, {"--pods-out", flags.pods_out}});
  constexpr std::int64_t kLargestSeed = std::numeric_limits<std::uint32_t>::max();
  Random random(or_input_error(parse_integer(flags.seed.value_or("1"), 0, kLargestSeed), "--seed"));
  Cluster cluster = cluster_to_pack(flags);
  std::vector<std::string> notes;
  const PodList listed = read_pod_list(flags.pods, &notes, flags.encoding.read());
  for (const std::string& note : notes) fmt::print(stderr, "Note: {}\n", note);
  const PodList pods =
      flags.inflate ? inflate(listed, inflation_target(*flags.inflate, cluster), random) : listed;
  // After the pods are drawn, so that a seed gives every placer the same pods.
  if ((flags.seed || flags.inflate) && breaks_ties_at_random(cluster.rules.settings.placer))
    random.shuffle(cluster.nodes);

  std::optional<OutputFile> placements = open_if_given(flags.placements);
  std::optional<OutputFile> pods_out = open_if_given(flags.pods_out);

  const sim::PodSeats seats = sim::pack(pods, cluster, mix_of(listed));
  if (placements) write_placements(placements->stream(), pods, cluster, seats);
  if (pods_out) write_pod_list(pods_out->stream(), pods);
  if (placements) placements->commit();
  if (pods_out) pods_out->commit();

  const sim::PackingResult result = sim::measure_packing(pods, cluster.nodes, seats);
  return print_output(flags.json ? json_text(packing_json(pods, cluster, result))
                                 : render_packing(pods, cluster, result));
}

}  // namespace

Command pack_command() {
  const auto flags = std::make_shared<PackFlags>();
  return {
      "pack",
      "Place a list of pods that never leave, and see how tightly they pack",
      {
          {"pods", "FILE", "An openb pod list", &flags->pods, true},
          {"--cluster", "NODES", "An openb node list, a cluster file, or a shorthand", &flags->cluster, true},
          {"--placer", "NAME", "One of quoin, power, fgd, best-fit (default quoin)", &flags->placer},
          {"--set", "KEY=VALUE", "Override a key under `policy`", &flags->assignments},
          {"--inflate", "FACTOR", "Shuffle, and resample to this many times the GPUs", &flags->inflate},
          {"--seed", "N", "For --inflate, and for the ties of fgd and best-fit (default 1)", &flags->seed},
          {"--placements", "OUT.csv", "Write where each pod went", &flags->placements},
          {"--pods-out", "OUT.csv", "Write the pods as they arrived", &flags->pods_out},
          flags->encoding.argument(),
          {"--json", "", "Print JSON, and nothing else", &flags->json},
      },
      [flags] { return run_pack(*flags); }};
}

}  // namespace quoin::cli
