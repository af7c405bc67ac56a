#include "agent/booking_file.hpp"

#include "api/messages.hpp"
#include "codec/codec.hpp"

namespace quoin::agent {
namespace {

struct BookingFile {
  PodBooking booking;
  std::int64_t node_place = 0;
};

void map_fields(Fields& field, BookingFile& file) {
  field("node", file.booking.node);
  field("node_place", file.node_place);
  field("devices", file.booking.devices);
  field("shape", file.booking.shape);
}

}  // namespace

void write_booking(const PodFolder& folder, const PodBooking& booking, const Machine& machine) {
  const BookingFile file{.booking = booking, .node_place = machine.find(booking.node) - machine.nodes.data()};
  make_private_folder(folder.path());
  replace_file(folder.path() / "booking", to_json(file));
}

std::optional<PodBooking> read_booking(const PodFolder& folder, const Machine& machine) {
  try {
    auto [booking, place] = from_json<BookingFile>(read_file(folder.path() / "booking").value_or(""));
    if (machine.find(booking.node) == nullptr && place >= 0 && place < std::ssize(machine.nodes)) {
      booking.node = machine.nodes[place].spec.name;
    }
    return booking;
  } catch (const InputError&) {
    return std::nullopt;  // A power cut may leave the file empty, but then the pod is gone too.
  }
}

}  // namespace quoin::agent
