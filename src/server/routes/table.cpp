#include "server/routes/table.hpp"

#include <algorithm>

#include "server/access.hpp"

namespace quoin {
namespace {

const Route& route_for(std::string_view method, const HttpTarget& target) {
  const auto fits = [](std::string_view wanted, const std::string& given) {
    return wanted == "*" || wanted == given;
  };
  bool path_exists = false;
  for (const Route& route : all_routes()) {
    if (!std::ranges::equal(split_list(route.pattern, "/"), target.path, fits)) continue;
    if (route.method == method) return route;
    path_exists = true;
  }
  if (path_exists)
    throw Refused(HttpStatus::method_not_allowed, fmt::format("this path does not take {}", method));
  throw Refused(HttpStatus::not_found, "there is no such path; the API is under /v1");
}

void refusing_on_error(const Respond& respond, const Task& task) {
  try {
    task();
  } catch (const Refused& refused) {
    HttpResponse response = reply(Refusal{refused.what()}, refused.status);
    if (refused.status == HttpStatus::unauthorized) response.headers["www-authenticate"] = "Bearer";
    respond(std::move(response));
  } catch (const InputError& error) {
    respond(reply(Refusal{error.what()}, HttpStatus::bad_request));
  } catch (const StoreError& error) {
    respond(reply(Refusal{error.what()}, HttpStatus::storage_full));
  } catch (const std::exception& error) {
    respond(reply(Refusal{error.what()}, HttpStatus::server_error));
  }
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    const auto add = [&](std::span<const Route> some) { all.insert(all.end(), some.begin(), some.end()); };
    add(job_routes());
    add(array_routes());
    add(history_routes());
    add(cluster_routes());
    add(reservation_routes());
    add(token_routes());
    add(status_routes());
    add(machine_routes());
    add(dashboard_routes());
    return all;
  }();
  return routes;
}

void serve_api(ServerContext& server, const Caller& caller, HttpRequest request, const Respond& respond) {
  refusing_on_error(respond, [&] {
    const Call call{server, caller, parse_target(request.target), std::move(request.body)};
    const Route& route = route_for(request.method, call.target);
    authorize(call, route);
    if (const auto& trouble = server.controller.store_trouble(); trouble && request.method != "GET")
      throw StoreError(*trouble);
    server.controller.when_stored([respond, answer = route.handle(call)](const Result<void>& stored) {
      refusing_on_error(respond, [&] {
        if (!stored) throw StoreError(stored.error());
        answer(respond);
      });
    });
  });
}

HttpHandler api_handler(ServerContext& server) {
  return [&server](const Peer& peer, HttpRequest request, const Respond& respond) {
    refusing_on_error(respond, [&] {
      const Caller caller = identify_caller(server, peer, request);
      serve_api(server, caller, std::move(request), respond);
    });
  };
}

}  // namespace quoin
