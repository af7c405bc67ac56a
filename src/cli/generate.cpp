#include <boost/json/value.hpp>

#include <filesystem>
#include <memory>

#include "base/format.hpp"
#include "base/output_file.hpp"
#include "base/parse.hpp"
#include "cli/commands.hpp"
#include "config/cluster_file.hpp"
#include "report/json_text.hpp"
#include "workload/generator.hpp"
#include "workload/trace_file.hpp"

namespace quoin::cli {
namespace {

struct GenerateFlags {
  std::string workload = "batch";
  std::string seed = std::to_string(GeneratorOptions().seed);
  std::optional<std::string> nodes;
  std::optional<std::string> jobs;
  std::optional<std::string> load;
  std::string out = "synthetic";
  bool force = false;
  bool json = false;
};

// What was written.
struct GeneratedFiles {
  GeneratorOptions options;
  std::string cluster_path;
  std::string trace_path;
  std::optional<std::string> faults_path;
  int gpus = 0;
  Time first_submit;
  Time last_submit;
  std::int64_t faults = 0;
};

GeneratorOptions generator_options(const GenerateFlags& flags, GeneratorOptions options) {
  options.seed = or_input_error(parse_integer(flags.seed, 0, INT64_MAX), "--seed");
  if (flags.nodes)
    options.nodes = static_cast<int>(or_input_error(parse_integer(*flags.nodes, 1, 100'000), "--nodes"));
  if (flags.jobs)
    options.jobs = static_cast<int>(or_input_error(parse_integer(*flags.jobs, 1, 10'000'000), "--jobs"));
  if (flags.load) options.load = or_input_error(parse_number(*flags.load, 0.01, 100), "--load");
  return options;
}

std::string generated_path(const GenerateFlags& flags, std::string_view name) {
  std::string path = std::filesystem::path(flags.out) / name;
  std::error_code error;
  if (!flags.force && std::filesystem::exists(path, error)) {
    throw InputError(
        fmt::format("{} exists; give --force to replace it, or another folder with --out", path));
  }
  return path;
}

std::string pasteable_path(const std::string& path) {
  return path.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos ? path
                                                                                 : quoted_for_shell(path);
}

GeneratedFiles write_generated(const GenerateFlags& flags) {
  const bool mixed = flags.workload == "mixed";
  if (!mixed && flags.workload != "batch")
    throw InputError(fmt::format("--workload: '{}' is neither batch nor mixed", printable(flags.workload)));
  GeneratedFiles files{.options = generator_options(flags, mixed ? kMixedDefaults : GeneratorOptions())};
  files.cluster_path = generated_path(flags, "cluster.yaml");
  files.trace_path = generated_path(flags, "jobs.csv");
  if (mixed) files.faults_path = generated_path(flags, "faults.csv");
  std::error_code error;
  std::filesystem::create_directories(flags.out, error);
  if (error)
    throw InputError(fmt::format("--out: cannot make the folder '{}': {}", flags.out, error.message()));

  OutputFile cluster_file(files.cluster_path);
  OutputFile trace_file(files.trace_path);
  const auto [cluster, trace] = mixed ? generate_mixed(files.options) : generate(files.options);
  files.gpus = files.options.nodes * cluster.nodes.front().gpus;
  files.first_submit = trace.jobs.front().submit;
  files.last_submit = trace.jobs.back().submit;
  write_cluster(cluster_file.stream(), cluster);
  write_trace(trace_file.stream(), trace);
  if (files.faults_path) {
    OutputFile faults_file(*files.faults_path);
    const std::vector<Fault> faults = generate_faults(cluster.nodes, files.last_submit, files.options.seed);
    files.faults = std::ssize(faults);
    write_drawn_faults(faults_file.stream(), faults, cluster.nodes);
    faults_file.commit();
  }
  trace_file.commit();
  cluster_file.commit();
  return files;
}

boost::json::object generated_json(const GeneratedFiles& files) {
  const GeneratorOptions& options = files.options;
  boost::json::object json = {{"synthetic", true},
                              {"seed", options.seed},
                              {"cluster", files.cluster_path},
                              {"trace", files.trace_path},
                              {"nodes", options.nodes},
                              {"gpus", files.gpus},
                              {"jobs", options.jobs},
                              {"span", in_seconds(files.last_submit - files.first_submit)},
                              {"load", options.load}};
  if (files.faults_path) {
    json["faults_file"] = *files.faults_path;
    json["faults"] = files.faults;
  }
  return json;
}

void print_generated(const GeneratedFiles& files) {
  const GeneratorOptions& options = files.options;
  const std::size_t width = files.cluster_path.size();
  fmt::print("Wrote a synthetic cluster and trace from seed {}:\n", options.seed);
  fmt::print("  {}  {}, {}\n", files.cluster_path, plural(options.nodes, "node"), plural(files.gpus, "GPU"));
  fmt::print("  {:{}}  {} over {}, at load {}\n", files.trace_path, width, plural(options.jobs, "job"),
             describe_span(files.last_submit - files.first_submit), options.load);
  std::string ladder;
  if (files.faults_path) {
    fmt::print("  {:{}}  {}\n", *files.faults_path, width, plural(files.faults, "fault"));
    ladder = fmt::format(" --ladder --faults {} --set usage=reclaim", pasteable_path(*files.faults_path));
    // Once arrivals stop the cluster drains, which would count against every policy.
    if (files.last_submit > files.first_submit) ladder += " --until " + format_seconds(files.last_submit);
  }
  fmt::print("\nTry:\n  quoin compare {} --cluster {}{}\n", pasteable_path(files.trace_path),
             pasteable_path(files.cluster_path), ladder);
}

int run_generate(const GenerateFlags& flags) {
  const GeneratedFiles files = write_generated(flags);
  if (flags.json) return print_output(json_text(generated_json(files)));
  print_generated(files);
  return 0;
}

}  // namespace

Command generate_command() {
  const auto flags = std::make_shared<GenerateFlags>();
  const auto with_default = [](std::string name, std::string value_name, std::string_view help,
                               std::string& value) {
    return Argument{std::move(name), std::move(value_name), fmt::format("{} (default {})", help, value),
                    &value};
  };
  const auto by_workload = [](std::string_view help, auto option) {
    return fmt::format("{} (default {}; mixed, {})", help, GeneratorOptions().*option,
                       kMixedDefaults.*option);
  };
  return {
      "generate",
      "Write a synthetic cluster and job trace, to try a replay",
      {with_default("--out", "DIR", "The folder for the files", flags->out),
       with_default("--workload", "NAME", "batch, or mixed for idle GPUs, storage and faults",
                    flags->workload),
       with_default("--seed", "N", "The same seed gives the same files", flags->seed),
       {"--nodes", "N", by_workload("Nodes of 8 GPUs", &GeneratorOptions::nodes), &flags->nodes},
       {"--jobs", "N", by_workload("Jobs in the trace", &GeneratorOptions::jobs), &flags->jobs},
       {"--load", "SHARE",
        by_workload("GPU time asked for, over what the cluster has", &GeneratorOptions::load), &flags->load},
       {"--force", "", "Replace files that exist", &flags->force},
       {"--json", "", "Print the summary as JSON", &flags->json}},
      [flags] { return run_generate(*flags); }};
}

}  // namespace quoin::cli
