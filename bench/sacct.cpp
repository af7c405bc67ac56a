#include <fmt/chrono.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <functional>

#include "base/format.hpp"
#include "base/random.hpp"
#include "bench/bench.hpp"
#include "support/files.hpp"
#include "workload/trace_file.hpp"

namespace quoin {
namespace {

// 500 users on 1,000 nodes, with times as text, which is the slower form to read.
void write_sacct_export(const std::string& path, int jobs) {
  std::ofstream out(path);
  out << "JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|ElapsedRaw|Timelimit|NodeList|"
         "ReqTRES|"
         "AllocTRES\n";
  Random random(1);
  const auto date = [](std::time_t seconds) { return fmt::format("{:%FT%T}", fmt::gmtime(seconds)); };
  std::time_t submit = 1'704'067'200;
  for (int id = 1; id <= jobs; ++id) {
    submit += random.between(0, 15);
    const int user = random.between(1, 500);
    const int nodes = random.chance(0.9) ? 1 : 1 << random.between(1, 4);
    const int gpus = nodes > 1 ? 8 * nodes : 1 << random.between(0, 3);
    const int first = random.between(1, 1000 - nodes);
    const int hours = 1 << random.between(0, 4);
    const int elapsed = random.between(1, hours * 3600);
    const std::time_t start = submit + random.between(0, 3600);
    const std::string rest = fmt::format("gres/gpu={},mem={}M,node={}", gpus, gpus * 64'000, nodes);
    out << fmt::format(
        "{0}|user{1}|team{2}|part{3}|normal|COMPLETED|{4}|{4}|{5}|{6}|{7}|{8:02}:00:00|{9}|"
        "billing={10},cpu={10},{11}|billing={10},cpu={10},gres/gpu:h100={12},{11}\n",
        id, user, user % 20, user % 4, date(submit), date(start), date(start + elapsed), elapsed, hours,
        nodes == 1 ? fmt::format("gpu{:04}", first)
                   : fmt::format("gpu[{:04}-{:04}]", first, first + nodes - 1),
        gpus * 8, rest, gpus);
  }
}

struct ReadingCost {
  double cpu_seconds = 0;
  double megabytes = 0;
};

// In a process of its own, so that its peak memory is its own too.
ReadingCost cost_of(const std::function<bool()>& work) {
  malloc_trim(0);
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(work() ? 0 : 1);
    } catch (const std::exception&) {
      _exit(1);
    }
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
    throw std::runtime_error("the export was not read in full");
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) / 1024};
}

ReadingCost least_cost_of(const std::function<bool()>& work) {
  return std::ranges::min({cost_of(work), cost_of(work), cost_of(work)}, {}, &ReadingCost::cpu_seconds);
}

}  // namespace

Table bench_sacct() {
  const TempDir dir;
  const std::string path = dir.path("sacct.txt");
  Table table = results_table({"Jobs", "File, MB", "Lines alone, s", "Read as a trace, s", "Memory, MB"});
  for (const int jobs : {100'000, 1'000'000}) {
    write_sacct_export(path, jobs);
    const ReadingCost baseline = least_cost_of([&] {
      std::ifstream in(path);
      int lines = 0;
      for (std::string line; std::getline(in, line);) ++lines;
      return lines == jobs + 1;
    });
    const ReadingCost reading = least_cost_of([&] { return std::ssize(read_trace(path, {}).jobs) == jobs; });
    table.add_row({describe_count(jobs), std::to_string(std::filesystem::file_size(path) >> 20),
                   fmt::format("{:.2f}", baseline.cpu_seconds), fmt::format("{:.2f}", reading.cpu_seconds),
                   fmt::format("{:.0f}", reading.megabytes)});
  }
  return table;
}

}  // namespace quoin
