#pragma once

#include <vector>

#include "model/reservation.hpp"
#include "server/store.hpp"

namespace quoin::server {

// Those that are not over.
std::vector<Reservation> stored_reservations(const Store& store, Time now);

// Gives the reservation an id that no other has had, and drops those that are over.
void store_new_reservation(Store& store, Reservation& reservation, Time now);
void erase_stored_reservation(Store& store, ReservationId id);

}  // namespace quoin::server
