#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/time.hpp"
#include "model/ids.hpp"

namespace quoin::server {

// How far a store has come. A copy lies beside the store, so that a store that has gone back is noticed.
struct HighWater {
  Time last_commit;
  JobId last_job;
  std::int64_t nodes = 0;
};

std::optional<HighWater> read_high_water(const std::filesystem::path& store);
// In place, so that it works on a full disk. After a power cut it may be older than the store, never newer.
void write_high_water(const std::filesystem::path& store, const HighWater& mark);

}  // namespace quoin::server
