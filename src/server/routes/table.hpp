#pragma once

#include <vector>

#include "server/routes/route.hpp"

namespace quoin::server::inline routes {

const std::vector<Route>& all_routes();

// For a caller who is already known.
void serve_api(ServerContext& server, const Caller& caller, HttpRequest request, const Respond& respond);

// The context must outlive the handler.
HttpHandler api_handler(ServerContext& server);

}  // namespace quoin::server::inline routes
