#include "workload/slurm/sacct_record.hpp"

#include <algorithm>
#include <cmath>

#include "base/parse.hpp"
#include "base/text.hpp"

namespace quoin::inline workload::inline slurm {
namespace {

constexpr std::int64_t kLargestTresCount = std::int64_t{1} << 40;
constexpr std::string_view kTypedGpu = "gres/gpu:";

bool is_counted_tres(std::string_view name) {
  return name == "cpu" || name == "node" || name == "gres/gpu" || name.starts_with(kTypedGpu);
}

// A bare number is in MiB.
Result<std::int64_t> tres_mebibytes(std::string_view text) {
  if (!text.empty() && is_digit(text.back())) return parse_integer(text, 0, kLargestTresCount);
  return parse_bytes(text).map([](Bytes bytes) { return bytes / mebibytes(1); });
}

}  // namespace

Result<void> Tres::add(std::string_view name, std::int64_t count) {
  if (name.starts_with("gres/shard") || name.starts_with("gres/mps")) shares_gpus = true;
  if (name != "mem" && !is_counted_tres(name)) return {};
  if (count < 0 || count > kLargestTresCount) return failure("{} cannot be {}", in_quotes(name), count);
  if (name == "cpu") {
    cpus = count;
  } else if (name == "node") {
    nodes = count;
  } else if (name == "mem") {
    memory = mebibytes(count);
  } else if (name == "gres/gpu") {
    untyped_gpus = count;
  } else {
    typed_gpus = std::min(typed_gpus + count, kLargestTresCount);
    gpu_types.push_back(name.substr(kTypedGpu.size()));
  }
  return {};
}

Result<Tres> parse_tres(std::string_view text) {
  Tres tres;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(','), text.size());
    const std::string_view item = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (item.empty()) continue;
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos) return failure("{} is not NAME=COUNT", in_quotes(item));
    const std::string_view name = item.substr(0, equals);
    const std::string_view value = item.substr(equals + 1);
    Result<std::int64_t> count = 0;
    if (name == "mem") count = tres_mebibytes(value);
    // Without --noconvert, 2048 of anything may read 2K.
    if (is_counted_tres(name)) {
      count = value.ends_with('K') ? parse_bytes(value).map([](Bytes scaled) { return scaled.count(); })
                                   : parse_integer(value, 0, kLargestTresCount);
    }
    if (!count) return failure("{}: {}", in_quotes(name), count.error());
    if (const Result<void> added = tres.add(name, *count); !added) return tl::unexpected(added.error());
  }
  return tres;
}

SacctGpuUse sample_of_each(std::int64_t gpus, std::optional<double> percent, std::optional<Bytes> memory) {
  gpus = std::max<std::int64_t>(gpus, 1);
  SacctGpuUse sample;
  if (percent) {
    const double share = std::clamp(*percent / 100 / static_cast<double>(gpus), 0.0, 1.0);
    sample.level = MilliGpus(std::llround(share * 1000));
  }
  if (memory && *memory > Bytes()) sample.memory = *memory / gpus;
  return sample;
}

SacctState sacct_state(std::string_view word) {
  const auto is = [&](std::string_view name) { return equal_ignoring_case(word, name); };
  if (is("RUNNING") || is("SUSPENDED")) return SacctState::running;
  if (is("REQUEUED") || is("PREEMPTED") || is("NODE_FAIL")) return SacctState::interrupted;
  return is("RESIZING") ? SacctState::resized : SacctState::ended;
}

}  // namespace quoin::inline workload::inline slurm
