#include "core/jobs/order.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace quoin::core::inline jobs {
namespace {

std::int64_t no_cost(const Job& /*job*/) { return 0; }
std::int64_t run_time(const Job& job) { return job.forecast.mean.count(); }
std::int64_t run_time_negated(const Job& job) { return -run_time(job); }
std::int64_t gpu_time(const Job& job) { return job.request->gpus().count() * (job.forecast.mean / 1s + 1); }

constexpr std::array kOrders = {
    Order{.name = "arrival", .by_priority = false, .cost = no_cost},
    Order{.name = "priority", .cost = no_cost},
    Order{.name = "shortest", .by_priority = false, .cost = run_time},
    Order{.name = "longest", .by_priority = false, .cost = run_time_negated},
    Order{.name = "least-work", .cost = gpu_time},
};

}  // namespace

const Order& order_named(std::string_view name) {
  const auto* order = std::ranges::find(kOrders, name, &Order::name);
  ensure(order != kOrders.end(), "the order is in the registry");
  return *order;
}

}  // namespace quoin::core::inline jobs
