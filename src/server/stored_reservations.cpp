#include "server/stored_reservations.hpp"

#include "api/reservations.hpp"
#include "codec/codec.hpp"

namespace quoin::server {
namespace {

// Released stores use these names.
constexpr std::string_view kReservationDocuments = "window";
constexpr std::string_view kLastReservationDocument = "last_window";

}  // namespace

std::vector<Reservation> stored_reservations(const Store& store, Time now) {
  std::vector<Reservation> reservations;
  for (const auto& [key, text] : store.documents(kReservationDocuments)) {
    if (auto reservation = from_json<Reservation>(text); reservation.until > now)
      reservations.push_back(std::move(reservation));
  }
  return reservations;
}

void store_new_reservation(Store& store, Reservation& reservation, Time now) {
  for (const auto& [key, text] : store.documents(kReservationDocuments)) {
    if (from_json<Reservation>(text).until <= now) store.erase_document(kReservationDocuments, key);
  }
  const auto last = store.documents(kLastReservationDocument);
  reservation.id =
      ReservationId(last.empty() ? 1 : from_json<ReservationId>(last.begin()->second).value() + 1);
  store.put_document(kLastReservationDocument, "id", to_json(reservation.id));
  store.put_document(kReservationDocuments, std::to_string(reservation.id.value()), to_json(reservation));
}

void erase_stored_reservation(Store& store, ReservationId id) {
  store.erase_document(kReservationDocuments, std::to_string(id.value()));
}

}  // namespace quoin::server
