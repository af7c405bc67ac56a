#include "workload/faults.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/numerals.hpp"
#include "base/parse.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "workload/plain_cells.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::array<std::string_view, 4> kFaultKinds = {"down", "xid", "slow", "silent"};
constexpr std::array<std::string_view, 6> kFaultColumns = {"time",  "node",    "gpu",
                                                           "fault", "noticed", "repair"};
constexpr int kLargestXid = 9999;
constexpr double kSlowestGpu = 0.001;

bool is_fault_column(std::string_view name) { return std::ranges::count(kFaultColumns, lowercase(name)) > 0; }

class FaultsReader {
 public:
  FaultsReader(const std::string& path, std::span<const NodeSpec> nodes, const TraceOptions& options)
      : csv_(path, is_fault_column, options.notation),
        plain_(csv_, options.notation, options.time_zone),
        nodes_(nodes) {
    for (std::size_t node = 0; node < nodes.size(); ++node) node_ids_[nodes[node].name] = NodeId(node);
    for (std::size_t node = 0; node < nodes.size(); ++node)
      node_ids_.emplace(lowercase(nodes[node].name), NodeId(node));
    for (std::size_t at = 0; at < csv_.header().size(); ++at) {
      const std::string& name = csv_.header()[at];
      if (!columns_.emplace(lowercase(name), at).second && !name.empty())
        csv_.fail(fmt::format("the column {} appears twice", in_quotes(name)));
    }
    for (const std::string_view name : kFaultColumns) {
      if (!columns_.contains(name)) csv_.fail(fmt::format("a faults file needs the column '{}'", name));
    }
    plain_.declare(columns_.at("time"), CellKind::time);
    for (const char* name : {"gpu", "noticed", "repair"}) plain_.declare(columns_.at(name), CellKind::number);
  }

  std::vector<Fault> read(std::vector<std::string>* notes) {
    std::vector<Fault> faults;
    while (csv_.next_row()) faults.push_back(read_row());
    for (const std::vector<std::string>& list : {csv_.notes(), plain_.notes()}) {
      for (const std::string& note : list) {
        if (notes != nullptr) notes->push_back("Faults file: " + note);
      }
    }
    return faults;
  }

 private:
  [[nodiscard]] std::string_view cell(std::string_view column) {
    return plain_.read(columns_.find(column)->second);
  }

  template <typename T>
  [[nodiscard]] T checked(std::string_view column, const Result<T>& value) const {
    if (!value) csv_.fail(fmt::format("{}: {}", column, value.error()));
    return *value;
  }

  [[nodiscard]] Fault read_row() {
    auto node = node_ids_.find(cell("node"));
    if (node == node_ids_.end()) node = node_ids_.find(lowercase(cell("node")));
    if (node == node_ids_.end())
      csv_.fail(fmt::format("node: the cluster has no node {}", in_quotes(cell("node"))));
    Fault fault{.time = checked("time", parse_time(cell("time"))),
                .node = node->second,
                .repair = checked("repair", parse_span(cell("repair")))};
    read_kind(fault);
    if (fault.kind == FaultKind::down) return fault;

    const int gpus = nodes_[fault.node.value()].gpus;
    if (gpus == 0) csv_.fail(fmt::format("gpu: {} has no GPUs", in_quotes(node->first)));
    fault.device = static_cast<int>(checked("gpu", parse_integer(cell("gpu"), 0, gpus - 1)));
    fault.noticed = checked("noticed", parse_span(cell("noticed")));
    return fault;
  }

  void read_kind(Fault& fault) {
    const std::string text = lowercase(with_plain_numbers(cell("fault"), '.'));
    const std::size_t colon = std::min(text.find(':'), text.size());
    const std::string name = text.substr(0, colon);
    const auto* kind = std::ranges::find(kFaultKinds, name);
    if (kind == kFaultKinds.end()) csv_.fail(unknown_name("fault", name, kFaultKinds));
    fault.kind = static_cast<FaultKind>(kind - kFaultKinds.begin());
    if ((fault.kind == FaultKind::down) != (colon == text.size()))
      csv_.fail(fmt::format("fault: {} is not down, xid:N, slow:F or silent:P", in_quotes(text)));
    if (fault.kind == FaultKind::down) return;

    const std::string number = text.substr(colon + 1);
    if (fault.kind == FaultKind::xid)
      fault.xid = static_cast<int>(checked(name, parse_integer(number, 1, kLargestXid)));
    if (fault.kind == FaultKind::slow) fault.speed = checked(name, parse_number(number, kSlowestGpu, 1));
    if (fault.kind == FaultKind::silent) fault.detection = checked(name, parse_number(number, 0, 1));
  }

  CsvReader csv_;
  PlainCells plain_;
  std::span<const NodeSpec> nodes_;
  std::map<std::string, NodeId, std::less<>> node_ids_;
  std::map<std::string, std::size_t, std::less<>> columns_;
};

}  // namespace

std::vector<Fault> read_faults(const std::string& path, std::span<const NodeSpec> nodes,
                               const TraceOptions& options, std::vector<std::string>* notes) {
  return FaultsReader(path, nodes, options).read(notes);
}

}  // namespace quoin::inline workload
