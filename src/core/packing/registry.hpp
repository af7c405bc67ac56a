#pragma once

#include <memory>
#include <string_view>

#include "core/packing/request_mix.hpp"
#include "core/placement/demand_table.hpp"

namespace quoin::core::inline packing {

// A chooser is made for one mix and one set of nodes, and anew when either changes. `name` must be known.
std::unique_ptr<SeatChooser> make_seat_chooser(std::string_view name, const Inventory& inventory,
                                               const DemandTable& demands, const RequestMix& mix);

}  // namespace quoin::core::inline packing
