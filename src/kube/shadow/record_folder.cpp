#include "kube/shadow/record_folder.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/output_file.hpp"
#include "config/cluster_file.hpp"
#include "exec/posix.hpp"

namespace quoin::kube::inline shadow {
namespace {

InputError damaged_record(const std::filesystem::path& file, std::string_view cause) {
  return InputError(fmt::format("{}: {}. Restore it, or record in an empty folder", file.string(), cause));
}

bool is_sound_run(const WatchedRun& run) {
  const auto has_gpus = [](const auto& entry) { return entry.second.gpus > MilliGpus(); };
  return !run.members.empty() && std::ranges::all_of(run.members, has_gpus);
}

void copy_settled_rows(const std::filesystem::path& file, std::int64_t bytes, std::ostream& out) {
  std::ifstream in(file, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 16);
  while (bytes > 0) {
    const std::int64_t count = std::min<std::int64_t>(bytes, std::ssize(block));
    if (!in.read(block.data(), count)) throw damaged_record(file, "jobs that were recorded are missing");
    out.write(block.data(), count);
    bytes -= count;
  }
}

}  // namespace

void map_fields(Fields& field, ShadowProgress& progress) {
  QUOIN_FIELDS(field, progress, saved, settled_bytes, runs, settled_pods);
}

RecordFolder::RecordFolder(const std::filesystem::path& folder)
    : jobs_(folder / "jobs.csv"), cluster_(folder / "cluster.yaml"), progress_(folder / "progress.json") {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("{}: cannot write: {}", folder.string(), error.message()));
  if (exists(progress_)) return;
  for (const std::filesystem::path& file : {jobs_, cluster_}) {
    if (exists(file)) {
      throw InputError(fmt::format(
          "{}: it is not part of a record, and would be replaced. Record in an empty folder", file.string()));
    }
  }
  write_progress({});
}

ShadowProgress RecordFolder::read_progress() const {
  ShadowProgress progress;
  try {
    progress = from_json<ShadowProgress>(read_file(progress_).value_or(""));
  } catch (const InputError& error) {
    throw damaged_record(progress_, error.what());
  }
  for (const auto& [gang, run] : progress.runs) {
    if (!is_sound_run(run)) throw damaged_record(progress_, "a job in it has no GPUs");
  }
  if (progress.settled_bytes > 0 &&
      (!exists(jobs_) || std::cmp_less(file_size(jobs_), progress.settled_bytes))) {
    throw damaged_record(jobs_, "jobs that were recorded are missing");
  }
  return progress;
}

std::vector<NodeSpec> RecordFolder::read_nodes() const {
  return exists(cluster_) ? load_cluster_rules(cluster_).nodes : std::vector<NodeSpec>();
}

std::int64_t RecordFolder::write_jobs(std::int64_t settled_bytes, std::string_view ended,
                                      std::string_view running) const {
  OutputFile file(jobs_);
  const std::string header = settled_bytes == 0 ? WatchedRun::header() : "";
  copy_settled_rows(jobs_, settled_bytes, file.stream());
  file.stream() << header << ended << running;
  file.commit();
  return settled_bytes + std::ssize(header) + std::ssize(ended);
}

void RecordFolder::write_progress(const ShadowProgress& progress) const {
  OutputFile file(progress_);
  file.stream() << to_json(progress) << '\n';
  file.commit();
}

void RecordFolder::write_cluster_file(const Cluster& cluster) const {
  OutputFile file(cluster_);
  write_cluster(file.stream(), cluster);
  file.commit();
}

}  // namespace quoin::kube::inline shadow
