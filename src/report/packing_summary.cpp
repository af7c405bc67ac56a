#include "report/packing_summary.hpp"

#include <fmt/core.h>

#include "base/csv_cell.hpp"
#include "base/format.hpp"
#include "report/table.hpp"

namespace quoin::inline report {
namespace {

std::vector<std::string> packing_row(std::string arrived, const sim::PackingFigures& figures) {
  return {std::move(arrived), fmt::format("{:.2f}%", 100 * figures.allocated),
          describe_count(figures.unplaced),
          fmt::format("{:.1f} kW", static_cast<double>(figures.power_watts) / 1000)};
}

boost::json::object packing_figures_json(const sim::PackingFigures& figures) {
  return {
      {"allocated", figures.allocated}, {"unplaced", figures.unplaced}, {"power_watts", figures.power_watts}};
}

}  // namespace

std::string render_packing(const PodList& pods, const Cluster& cluster, const sim::PackingResult& result) {
  Table table(
      {{"Arrived", kRight}, {"Allocated", kRight}, {"Unplaced", kRight}, {"Power, modelled", kRight}});
  for (const auto& [percent, figures] : result.tenths) {
    if (percent > 0) table.add_row(packing_row(fmt::format("{}%", percent), figures));
  }
  table.add_row(packing_row(fmt::format("all, {:.1f}%", 100 * result.arrived), result.last));
  return fmt::format("{} on {} with {}, placed by {}\n{}\n{}", plural(std::ssize(pods), "pod"),
                     plural(std::ssize(cluster.nodes), "node"),
                     plural(sim::gpu_capacity(cluster.nodes) / kOneGpu, "GPU"), cluster.rules.settings.placer,
                     cluster.synthetic ? "Synthetic input: these figures describe no real cluster.\n" : "",
                     table.render());
}

boost::json::object packing_json(const PodList& pods, const Cluster& cluster,
                                 const sim::PackingResult& result) {
  boost::json::object tenths;
  for (const auto& [percent, figures] : result.tenths)
    tenths[std::to_string(percent)] = packing_figures_json(figures);
  boost::json::object json = packing_figures_json(result.last);
  json["power_is_modelled"] = true;
  json["placer"] = cluster.rules.settings.placer;
  json["synthetic"] = cluster.synthetic;
  json["pods"] = pods.size();
  json["arrived"] = result.arrived;
  json["at"] = std::move(tenths);
  return json;
}

void write_placements(std::ostream& out, const PodList& pods, const Cluster& cluster,
                      const sim::PodSeats& seats) {
  out << "pod,node,gpus\n";
  for (std::size_t pod = 0; pod < pods.size(); ++pod) {
    const std::optional<Seat>& seat = seats[pod];
    out << fmt::format("{},{},{}\n", csv_cell(pods[pod].name),
                       seat ? csv_cell(cluster.nodes[seat->node.value()].name) : "",
                       seat ? join(seat->devices, " ") : "");
  }
}

}  // namespace quoin::inline report
