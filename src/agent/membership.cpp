#include "agent/membership.hpp"

#include "codec/codec.hpp"

namespace quoin::agent {

static void map_fields(Fields& field, Membership& membership) {
  QUOIN_FIELDS(field, membership, server, pin, name, credential, labels, advertise, emulate, excluded_gpus,
               pins_pods);
}

std::optional<Membership> read_membership(const Path& state_folder) {
  const Path file = state_folder / "membership.json";
  try {
    const std::optional<std::string> text = read_file(file);
    return text ? std::optional(from_json<Membership>(*text)) : std::nullopt;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; remove it, and join again", file.string(), error.what()));
  }
}

void write_membership(const Path& state_folder, const Membership& membership) {
  const Path file = state_folder / "membership.json";
  const Path draft = state_folder / "membership.new";
  const std::string text = to_json(membership);
  if (read_file(file) == text) return;
  std::filesystem::remove(draft);
  create_durably(draft, text);
  std::filesystem::rename(draft, file);
  sync_folder(state_folder);
}

}  // namespace quoin::agent
