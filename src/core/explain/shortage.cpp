#include "core/explain/shortage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "base/hostlist.hpp"
#include "base/text.hpp"
#include "core/explain/tied.hpp"

namespace quoin {
namespace {

std::vector<NodeId> open_nodes(const Ledger& ledger, const Demand& demand) {
  std::vector<NodeId> nodes;
  for (int position = 0; position < ledger.topology().size(); ++position) {
    const NodeId node = ledger.topology().node_at(position);
    if (demand.allows(position) && ledger.book(node).open) nodes.push_back(node);
  }
  return nodes;
}

bool has_node_set(const JobRequest& request) {
  return std::ranges::any_of(request.groups,
                             [](const PodGroup& group) { return !group.shape.ties.node_set.empty(); });
}

std::string describe_no_eligible_node(const Inventory& inventory, const JobRequest& request) {
  if (inventory.topology().size() == 0) return "the cluster has no nodes";
  std::set<std::string> models;
  for (const Inventory::Pool& pool : inventory.pools()) {
    if (pool.most_gpus_on_a_node > 0)
      models.insert(pool.model.empty() ? "GPUs of no stated model" : pool.model);
  }
  const auto exists = [&](const std::string& model) { return models.contains(model); };
  if (!request.gpu_models.empty() && std::ranges::none_of(request.gpu_models, exists)) {
    if (models.empty()) models.insert("no GPUs");
    return fmt::format("it asks for {}, and the cluster has {}", fmt::join(request.gpu_models, " or "),
                       fmt::join(models, ", "));
  }
  if (!request.nodes.empty()) {
    return fmt::format("it asks for {}, where the cluster has no node that its queue may use{}",
                       in_quotes(compress_hostlist(request.nodes)),
                       request.gpu_models.empty() ? "" : " with that GPU model");
  }
  if (has_node_set(request)) return "there is no node that its selectors, tolerations and volumes allow";
  return "no node that its queue may use has the GPU model and labels that it asks for";
}

// One thing that a pod needs, and the most of it that a node which has all the earlier things can offer.
struct Lack {
  std::string needed;
  std::string offered;
  bool on_nodes_with_the_rest = false;
};

// Narrows the nodes one resource at a time, and finds the resource that leaves none.
class LackFinder {
 public:
  LackFinder(const Ledger& ledger, std::vector<NodeId> nodes) : ledger_(ledger), nodes_(std::move(nodes)) {}

  std::optional<Lack> find(const Shape& shape) {
    narrow(shape.gpus(), describe_gpus, [&](const Node&, const Book& book) {
      MilliGpus most = whole_gpus(book.free_gpus());
      for (const int device : book.shared) most = std::max(most, kOneGpu - book.devices[device].held);
      return std::optional(most);
    });
    narrow(
        shape.device_memory.value_or(Bytes()),
        [](Bytes bytes) { return describe_bytes(bytes) + " on each GPU"; },
        [](const Node& node, const Book&) { return node.spec.gpu_memory; });
    narrow(
        shape.cpus.value_or(MilliCpus()),
        [](MilliCpus cpus) { return format_thousandths(cpus.count()) + " cpus"; },
        [](const Node& node, const Book& book) { return left(node.spec.cpus, book.cpus_held); });
    narrow(
        shape.memory.value_or(Bytes()), [](Bytes bytes) { return describe_bytes(bytes) + " of memory"; },
        [](const Node& node, const Book& book) { return left(node.spec.memory, book.memory_held); });
    const Inventory& inventory = ledger_.inventory();
    std::vector<ResourceAmount> needs = shape.resources;
    needs.insert(needs.end(), shape.shared.begin(), shape.shared.end());
    for (const ResourceAmount& need : needs) {
      narrow(
          need.amount,
          [&](Amount amount) {
            return format_thousandths(amount.count()) + " " + inventory.name_of(need.resource);
          },
          [&](const Node& node, const Book&) {
            return left(inventory.capacity(node, need.resource),
                        ledger_.held(ledger_.topology().node_at(node.position), need.resource));
          });
    }
    return lack_;
  }

 private:
  using Node = Inventory::Node;
  using Book = Ledger::Book;

  template <typename Q>
  static std::optional<Q> left(const std::optional<Q>& capacity, Q held) {
    return capacity ? std::optional(*capacity - held) : std::nullopt;
  }

  template <typename Q, typename Describe, typename Offer>
  void narrow(Q needed, Describe describe, Offer offer) {
    if (lack_ || needed == Q()) return;
    Q most;
    const auto ruled_out = std::erase_if(nodes_, [&](NodeId node) {
      const Q offered = offer(ledger_.inventory().node(node), ledger_.book(node)).value_or(needed);
      most = std::max(most, offered);
      return offered < needed;
    });
    if (nodes_.empty()) lack_ = Lack{describe(needed), describe(most), narrowed_};
    narrowed_ = narrowed_ || ruled_out > 0;
  }

  const Ledger& ledger_;
  std::vector<NodeId> nodes_;
  bool narrowed_ = false;
  std::optional<Lack> lack_;
};

// "room for 3 of its 4 pods in one rack", for the first group that falls short.
std::string describe_room(const Ledger& ledger, const JobRequest& request, const Demand& demand,
                          const std::vector<NodeId>& nodes) {
  for (const auto& [shape, minimum] : demand.groups) {
    std::map<std::pair<PoolId, int>, std::int64_t> room;
    std::set<PoolId> pools;
    std::int64_t most = 0;
    for (const NodeId id : nodes) {
      const Inventory::Node& node = ledger.inventory().node(id);
      const int takes = ledger.room(id, shape, minimum);
      const PoolId pool = shape.devices > 0 ? node.pool : PoolId();
      if (takes > 0) pools.insert(pool);
      most = std::max(most,
                      room[{pool, ledger.topology().domain_of(demand.widest_tier, node.position)}] += takes);
    }
    if (most >= minimum) continue;
    if (minimum == 1) return "no node with all that a pod needs";
    return fmt::format("room for {} of its {} pods of {}{}{}", most, minimum, describe_gpus(shape.gpus()),
                       pools.size() > 1 ? " on one GPU model" : "",
                       demand.required_tier ? " in one " + request.topology : "");
  }
  if (demand.groups.size() == 1 && demand.tied) return "room for some of its pods, but not for all together";
  return "room for each kind of its pods, but not for all together";
}

std::string among_named(const JobRequest& request) {
  return request.nodes.empty()
             ? ""
             : fmt::format(" (it may use only {})", in_quotes(compress_hostlist(request.nodes)));
}

std::string describe_lack(const Lack& lack, std::string_view suffix) {
  return fmt::format("a pod needs {}, and no node {}has more than {}{}", lack.needed,
                     lack.on_nodes_with_the_rest ? "that otherwise fits it " : "", lack.offered, suffix);
}

// What leaves some pod with no node at all.
std::optional<std::string> describe_first_lack(const Ledger& ledger, const JobRequest& request,
                                               const Demand& demand, const std::vector<NodeId>& nodes,
                                               std::string_view suffix) {
  for (const int group : demand.largest_first) {
    const Shape& shape = demand.groups[group].shape;
    std::vector<NodeId> allowed = nodes;
    if (auto tie = narrow_by_ties(ledger, demand, shape, allowed)) return tie;
    if (const auto lack = LackFinder(ledger, std::move(allowed)).find(shape))
      return describe_lack(*lack, suffix) + among_named(request) + under_ties(ledger, demand);
  }
  return std::nullopt;
}

}  // namespace

std::string describe_misfit(const Ledger& vacant, const JobRequest& request, const Demand& demand) {
  const std::vector<NodeId> nodes = open_nodes(vacant, demand);
  if (nodes.empty()) return describe_no_eligible_node(vacant.inventory(), request);
  if (const auto lack = describe_first_lack(vacant, request, demand, nodes, "")) return *lack;
  return fmt::format("even empty, {} {}{}",
                     request.nodes.empty() ? "the cluster has" : "the nodes that it names have",
                     describe_room(vacant, request, demand, nodes), under_ties(vacant, demand));
}

std::string describe_shortage(const Ledger& ledger, const JobRequest& request, const Demand& demand) {
  const std::vector<NodeId> nodes = open_nodes(ledger, demand);
  if (nodes.empty()) return "every node that it could use is drained or down";
  if (const auto lack = describe_first_lack(ledger, request, demand, nodes, " free")) return *lack;
  return "there is " + describe_room(ledger, request, demand, nodes) + under_ties(ledger, demand);
}

}  // namespace quoin
