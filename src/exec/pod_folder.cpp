#include "exec/pod_folder.hpp"

#include "codec/codec.hpp"

namespace quoin::inline exec {

static void map_fields(Fields& field, Lease& lease) { QUOIN_FIELDS(field, lease, contact_file, length); }

static void map_fields(Fields& field, ScopeSpec& scope) {
  QUOIN_FIELDS(field, scope, unit, description, devices, stop_timeout);
}

static void map_fields(Fields& field, Program& program) {
  QUOIN_FIELDS(field, program, pod_name, account, command, directory, umask, environment, output, log,
               log_heading, stop_signal, grace, lease, scope, cpus, preferred_numa_node);
}

static void map_fields(Fields& field, ProgramExit& exit) {
  QUOIN_FIELDS(field, exit, status, time, refused_because, lost_because);
}

static void map_fields(Fields& field, ProcessId& process) {
  QUOIN_FIELDS(field, process, boot, pid, start_ticks);
}

namespace {

constexpr const char* kDiscardedSuffix = ".discarded";

template <typename T>
std::optional<T> read_json_file(const Path& path) {
  const auto text = read_file(path);
  if (!text) return std::nullopt;
  try {
    return from_json<T>(*text);
  } catch (const InputError& error) {
    throw std::runtime_error(fmt::format("{} is damaged: {}", path.string(), error.what()));
  }
}

}  // namespace

void PodFolder::prepare(const Program& program) const {
  make_private_folder(path_);
  replace_file(path_ / "program", to_json(program));
}

void PodFolder::request_stop(Duration grace) const { replace_file(path_ / "stop", to_json(grace)); }

// Renamed first: a half-removed folder has lost its claim, and a late supervisor could run the pod again.
void PodFolder::remove() const {
  const Path discarded = is_discarded() ? path_ : Path(path_.string() + kDiscardedSuffix);
  std::error_code error;  // The next agent tries again.
  std::filesystem::rename(path_, discarded, error);
  if (!error) std::filesystem::remove_all(discarded, error);
}

bool PodFolder::is_discarded() const { return path_.extension() == kDiscardedSuffix; }

bool PodFolder::claim(const ProcessId& supervisor) const {
  sync_folder(path_.parent_path());
  return create_durably(path_ / "supervisor", to_json(supervisor));
}

void PodFolder::record_exit(const ProgramExit& exit) const { create_durably(path_ / "exit", to_json(exit)); }

std::optional<Program> PodFolder::program() const { return read_json_file<Program>(path_ / "program"); }
std::optional<Duration> PodFolder::requested_grace() const {
  return read_json_file<Duration>(path_ / "stop");
}
std::optional<ProcessId> PodFolder::supervisor() const {
  return read_json_file<ProcessId>(path_ / "supervisor");
}
std::optional<ProgramExit> PodFolder::exit() const { return read_json_file<ProgramExit>(path_ / "exit"); }

}  // namespace quoin::inline exec
