#pragma once

#include <vector>

#include "model/window.hpp"
#include "server/store.hpp"

namespace quoin {

// Those that are not over.
std::vector<Window> stored_windows(const Store& store, Time now);

// Gives the window an id that no other has had, and drops those that are over.
void store_new_window(Store& store, Window& window, Time now);
void erase_stored_window(Store& store, WindowId id);

}  // namespace quoin
