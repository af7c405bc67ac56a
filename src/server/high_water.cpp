#include "server/high_water.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "codec/codec.hpp"
#include "exec/posix.hpp"

namespace quoin::server {

static void map_fields(Fields& field, HighWater& mark) {
  QUOIN_FIELDS(field, mark, last_commit, last_job, nodes);
}

// Not a name that `rm quoin.db*` takes.
static Path high_water_file(const Path& store) { return Path(store).replace_extension(".mark"); }

std::optional<HighWater> read_high_water(const Path& store) {
  try {
    return from_json<HighWater>(read_file(high_water_file(store)).value_or(""));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void write_high_water(const Path& store, const HighWater& mark) {
  const FileDescriptor file(open(high_water_file(store).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string text = fmt::format("{:127}\n", to_json(mark));
  [[maybe_unused]] const ssize_t stored_even_if_not = pwrite(file.get(), text.data(), text.size(), 0);
}

}  // namespace quoin::server
