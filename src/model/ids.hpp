#pragma once

#include <cstdint>

#include "base/id.hpp"

// Drivers choose these ids, and never reuse one.
namespace quoin::inline model {

using JobId = Id<struct JobKind, std::uint64_t>;  // Rising in order of arrival.
using NodeId = Id<struct NodeKind>;               // Small and dense, rising in the cluster file's order.
using ForeignId = Id<struct ForeignKind, std::uint64_t>;
using ReservationId = Id<struct ReservationKind, std::uint64_t>;

}  // namespace quoin::inline model
