#include "core/ledger/ledger.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace quoin::core::inline ledger {
namespace {

// Lowers `pods` to how many times `each` fits in what is left.
template <typename Q>
void limit_by(int& pods, const std::optional<Q>& capacity, Q held, Q each) {
  if (!capacity || each <= Q() || pods == 0) return;
  const Q left = *capacity - held;
  if (left < each) {
    pods = 0;
  } else if (pods > 1) {
    pods = static_cast<int>(std::min<std::int64_t>(pods, left / each));
  }
}

std::uint64_t state_of_book(Fingerprint hardware, const Ledger::Book& book) {
  // A sum, so that the order of devices and resources does not count.
  std::uint64_t state = hardware.with(book.free_gpus())
                            .with(book.unlocated)
                            .with(book.cpus_held.count())
                            .with(book.memory_held.count())
                            .value();
  for (const int device : book.shared)
    state += hardware.with(book.devices[device].held.count())
                 .with(book.devices[device].memory_held.count())
                 .value();
  for (const auto& [resource, amount] : book.resources_held)
    state += hardware.with(-1).with(resource.value()).with(amount.count()).value();
  return state;
}

}  // namespace

Amount Ledger::Book::held(ResourceId resource) const {
  const auto entry = std::ranges::find(resources_held, resource, &ResourceAmount::resource);
  return entry == resources_held.end() ? Amount() : entry->amount;
}

Ledger::Ledger(const Inventory& inventory, Outages outages)
    : inventory_(&inventory),
      outages_(outages),
      books_(inventory.nodes().size()),
      states_(books_.size()),
      most_to_lend_(books_.size()),
      lending_nodes_(static_cast<int>(books_.size())),
      affinities_(inventory, outages == Outages::ignored ? AffinityIndex::Peers::assumed
                                                         : AffinityIndex::Peers::counted) {
  for (std::size_t pool = 0; pool < inventory.pools().size(); ++pool)
    indexes_.emplace_back(inventory, PoolId(pool));
  for (std::size_t shared = 0; shared < inventory.shared_resources(); ++shared) {
    shared_held_.emplace_back(topology().domains(inventory.tier_of(ResourceId(shared))).size());
  }
  for (std::size_t id = 0; id < books_.size(); ++id) {
    const int gpus = inventory.node(NodeId(id)).spec.gpus;
    books_[id].devices.resize(gpus);
    books_[id].untouched = DeviceSet::first(gpus);
    mark_outage(NodeId(id), &Book::unready, inventory.node(NodeId(id)).state != NodeState::ready);
  }
}

void Ledger::reset() {
  const Changes so_far = changes_;
  *this = Ledger(*inventory_, outages_);
  changes_ = so_far;
  ++changes_.openings;
}

ClaimId Ledger::add(const Claim& claim) {
  if (vacant_slots_.empty()) {
    vacant_slots_.emplace_back(slots_.size());
    slots_.emplace_back();
  }
  const ClaimId id = vacant_slots_.back();
  vacant_slots_.pop_back();
  slots_[id.value()] = {.claim = claim};
  books_[claim.seat.node.value()].claims.push_back(id);
  post(slots_[id.value()], +1);
  return id;
}

void Ledger::release(ClaimId id) {
  remove(id);
  ++changes_.openings;
}

void Ledger::remove(ClaimId id) {
  if (!is_suspended(id)) post(slots_[id.value()], -1);
  ensure(std::erase(books_[claim(id).seat.node.value()].claims, id) == 1, "a claim is removed once");
  vacant_slots_.push_back(id);
}

void Ledger::suspend(ClaimId id) {
  ensure(!is_suspended(id), "a claim is suspended once");
  slots_[id.value()].suspended = true;
  post(slots_[id.value()], -1);
}

void Ledger::resume(ClaimId id) {
  slots_[id.value()].suspended = false;
  post(slots_[id.value()], +1);
}

void Ledger::set_loan(ClaimId id, Loan loan) {
  Slot& slot = slots_[id.value()];
  if (slot.loan == loan) return;
  if (loan.share > slot.loan.share) ++changes_.loans_grown;
  post_loan(slot, -1);
  slot.loan = loan;
  post_loan(slot, +1);
  recount_loans(slot.claim.seat.node);
}

void Ledger::post_loan(const Slot& slot, int sign) {
  if (slot.loan == Loan()) return;
  const Seat& seat = slot.claim.seat;
  Book& book = books_[seat.node.value()];
  for (const int number : seat.devices& DeviceSet::first(static_cast<int>(book.devices.size()))) {
    Loan& lent = book.devices[number].lent;
    lent = {lent.share + slot.loan.share * sign, lent.memory + slot.loan.memory * sign};
    lent.share > MilliGpus() ? book.lent.insert(number) : book.lent.erase(number);
  }
  const auto id = static_cast<int>(seat.node.value());
  book.lent.empty() ? lending_nodes_.erase(id) : lending_nodes_.insert(id);
}

void Ledger::recount_loans(NodeId node) {
  const Book& book = books_[node.value()];
  MilliGpus& most = most_to_lend_[node.value()] = MilliGpus();
  for (const int number : book.lent)
    most = std::max(most, kOneGpu - book.devices[number].held + book.devices[number].lent.share);
}

void Ledger::set_gated(NodeId node, bool gated) {
  if (book(node).gated != gated && mark_outage(node, &Book::gated, gated)) ++changes_.openings;
}

void Ledger::node_state_changed(NodeId node) {
  mark_outage(node, &Book::unready, inventory_->node(node).state != NodeState::ready);
  ++changes_.openings;
}

void Ledger::required_pod_arrived() {
  ++changes_.openings;
  ++changes_.required_pods;
}

bool Ledger::mark_outage(NodeId node, Outage outage, bool is_out) {
  Book& book = books_[node.value()];
  const bool was_out = std::exchange(book.*outage, is_out);
  book.open =
      inventory_->node(node).present && (outages_ == Outages::ignored || !(book.unready || book.gated));
  regrade(node);
  return was_out;
}

void Ledger::post(const Slot& slot, int sign) {
  const Claim& claim = slot.claim;
  const NodeSpec& spec = inventory_->node(claim.seat.node).spec;
  const Shape& shape = *claim.shape;
  Book& book = books_[claim.seat.node.value()];

  const DeviceSet located = claim.seat.devices & DeviceSet::first(spec.gpus);
  const Bytes device_memory = shape.device_memory_on(spec);
  book.untouched = book.untouched - located;
  book.shared = book.shared - located;
  for (const int number : located) {
    Device& device = book.devices[number];
    device.held += shape.share * sign;
    device.memory_held += device_memory * sign;
    if (device.held < kOneGpu) (device.held == MilliGpus() ? book.untouched : book.shared).insert(number);
  }
  post_loan(slot, sign);
  if (!book.lent.empty()) recount_loans(claim.seat.node);
  book.unlocated += std::max(shape.devices - located.size(), 0) * sign;
  book.guests += claim.role == Role::guest ? sign : 0;
  book.gpus_held += shape.gpus() * sign;
  gpus_held_ += shape.gpus() * sign;
  book.cpus_held += shape.cpus_on(spec) * sign;
  book.memory_held += shape.memory_on(spec) * sign;
  for (const auto& [resource, amount] : shape.resources) {
    auto entry = std::ranges::find(book.resources_held, resource, &ResourceAmount::resource);
    if (entry == book.resources_held.end()) entry = book.resources_held.insert(entry, {resource, Amount()});
    entry->amount += amount * sign;
    if (entry->amount == Amount()) book.resources_held.erase(entry);
  }
  for (const auto& [resource, amount] : shape.shared) {
    const Inventory::Node& node = inventory_->node(claim.seat.node);
    if (node.present) shared_held_[resource.value()][domain_of(node, resource)] += amount * sign;
  }
  if (shape.affinity)
    affinities_.post(claim.seat.node, *shape.affinity, claim.role != Role::nominated || claim.planned, sign);
  regrade(claim.seat.node);
}

void Ledger::regrade(NodeId node) {
  const Inventory::Node& entry = inventory_->node(node);
  if (!entry.present) return;
  const Book& book = books_[node.value()];
  const int grade = book.open ? FreeIndex::grade(book.free_gpus(), !book.shared.empty()) : Buckets::kUnfiled;
  indexes_[entry.pool.value()].set_grade(entry.position, grade);
  states_[node.value()] = 0;
}

std::uint64_t Ledger::hash_state(NodeId node) const {
  return states_[node.value()] = state_of_book(inventory_->node(node).hardware, book(node));
}

int Ledger::domain_of(const Inventory::Node& node, ResourceId shared) const {
  return topology().domain_of(inventory_->tier_of(shared), node.position);
}

Amount Ledger::held(NodeId node, ResourceId resource) const {
  if (inventory_->tier_of(resource) == kNodeTier) return book(node).held(resource);
  return shared_held_[resource.value()][domain_of(inventory_->node(node), resource)];
}

int Ledger::room(NodeId node, const Shape& shape, int most) const {
  return shared_room(node, shape, room_on_node(node, shape, most));
}

int Ledger::pods_fed(NodeId node, const Shape& shape, int most) const {
  return shared_room(node, shape, fed_by_node(node, shape, most));
}

int Ledger::shared_room(NodeId node, const Shape& shape, int most) const {
  for (const auto& [resource, amount] : shape.shared) {
    if (most > 0)
      limit_by(most, inventory_->capacity(inventory_->node(node), resource), held(node, resource), amount);
  }
  return shape.affinity && most > 0 ? affinities_.room(node, *shape.affinity, most) : most;
}

int Ledger::fed_by_node(NodeId node, const Shape& shape, int most) const {
  const Book& book = books_[node.value()];
  const Inventory::Node& entry = inventory_->node(node);
  if (!book.open) return 0;
  limit_by(most, entry.spec.cpus, book.cpus_held, shape.cpus_on(entry.spec));
  limit_by(most, entry.spec.memory, book.memory_held, shape.memory_on(entry.spec));
  for (const auto& [resource, amount] : shape.resources)
    limit_by(most, inventory_->capacity(entry, resource), book.held(resource), amount);
  return most;
}

int Ledger::room_on_node(NodeId node, const Shape& shape, int most) const {
  const Book& book = books_[node.value()];
  const NodeSpec& spec = inventory_->node(node).spec;
  const int pods = fed_by_node(node, shape, most);
  if (pods == 0 || shape.devices == 0) return pods;

  if (shape.is_share()) {
    int shares = 0;
    for (const int device : book.shared | book.untouched) {
      shares += room_on_device(node, device, shape);
      if (shares >= pods) return pods;
    }
    return shares;
  }
  if (shape.device_memory && spec.gpu_memory && *shape.device_memory > *spec.gpu_memory) return 0;
  return std::min(pods, book.free_gpus() / shape.devices);
}

bool Ledger::fits(const Seat& seat, const Shape& shape) const {
  const Book& page = book(seat.node);
  if (room(seat.node, shape, 1) == 0) return false;
  if (!shape.is_share()) return (seat.devices - page.untouched).empty();
  return (seat.devices - page.untouched - page.shared).empty() &&
         room_on_device(seat.node, *seat.devices.begin(), shape) > 0;
}

int Ledger::room_on_device(NodeId node, int device, const Shape& shape) const {
  const Book& book = books_[node.value()];
  if (book.unlocated > 0) return 0;  // Any device might be the one that is taken.
  const NodeSpec& spec = inventory_->node(node).spec;
  int shares = static_cast<int>(kOneGpu.count());
  limit_by(shares, std::optional(kOneGpu), book.devices[device].held, shape.share);
  limit_by(shares, spec.gpu_memory, book.devices[device].memory_held, shape.device_memory_on(spec));
  return shares;
}

int Ledger::free_gpus() const {
  int total = 0;
  for (const FreeIndex& index : indexes_) total += index.free_gpus();
  return total;
}

}  // namespace quoin::core::inline ledger
