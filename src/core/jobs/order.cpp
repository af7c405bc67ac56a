#include "core/jobs/order.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "core/jobs/cost_of_delay.hpp"

namespace quoin::core::inline jobs {
namespace {

std::int64_t no_cost(const Context& /*context*/, const JobEntry& /*entry*/) { return 0; }
std::int64_t run_time(const Context& /*context*/, const JobEntry& entry) {
  return entry.job.forecast.mean.count();
}
std::int64_t run_time_negated(const Context& context, const JobEntry& entry) {
  return -run_time(context, entry);
}
std::int64_t rank(const Context& context, const JobEntry& entry) {
  return rank_by_cost_of_delay(context, entry).time_since_epoch().count();
}

constexpr std::array kOrders = {
    Order{.name = "arrival", .by_priority = false, .cost = no_cost},
    Order{.name = "priority", .cost = no_cost},
    Order{.name = "shortest", .by_priority = false, .cost = run_time},
    Order{.name = "longest", .by_priority = false, .cost = run_time_negated},
    Order{.name = "cost-of-delay", .by_user = true, .cost = rank},
};

}  // namespace

const Order& order_named(std::string_view name) {
  const auto* order = std::ranges::find(kOrders, name, &Order::name);
  ensure(order != kOrders.end(), "the order is in the registry");
  return *order;
}

}  // namespace quoin::core::inline jobs
