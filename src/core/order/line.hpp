#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/order/shortlists.hpp"

namespace quoin::core::inline order {

// Merges the lanes into one line. It starts with the head of each, and the caller says who follows.
class Line {
 public:
  struct Turn {
    OrderKey order;
    Ticket ticket;
    bool is_shortest = false;  // It is out of its lane's order, for being the likeliest to be backfilled.
  };

  // With shortlists, it has only the first few lanes of each size, and more while that size may have room.
  explicit Line(const View& view, Shortlists* shortlists = nullptr);

  // Empty when the line is.
  [[nodiscard]] std::optional<Turn> next();
  void add(const Ticket& ticket, bool is_shortest = false);
  // For a job that has had its way: adds the next of its lane.
  void add_follower(const Turn& turn);
  // For a job that could not be backfilled: adds one of the next few in its lane that needs at most
  // `longest`, and the shortest of its size that has not been tried. `longest` is 0 if its length was not at
  // fault.
  void add_shorter(const Turn& turn, Duration longest);

  // Whether a job that it outranks waits for some of the same nodes.
  [[nodiscard]] bool outranks_a_rival(const Demand& demand, Precedence precedence) const;

 private:
  // The heads of a size that are not yet in line.
  struct Rest {
    Shortlists::Heads* heads = nullptr;
    Shortlists::Heads::iterator next;
    std::optional<LaneKey> last_by_memory;
  };

  // How far the jobs of a size have been tried by length.
  struct Shortest {
    std::pair<Duration, SortKey> last;
    std::size_t failed = 0;
  };

  [[nodiscard]] OrderKey order_in_line(const Ticket& ticket) const;
  std::optional<Ticket> take_from(Rest& rest) const;
  void add_from_rest(const Ticket& like);
  void add_next_shortest(const SizeKey& size, Duration shorter_than = kForever);

  const View& view_;
  std::uint64_t changes_ = view_.jobs.changes();  // When the line formed.
  std::vector<Turn> heap_;
  std::map<SizeKey, Rest> rests_;
  std::map<SizeKey, Shortest> shortest_;
  std::vector<std::pair<Precedence, const Demand*>> rivals_;  // The heads that wait to start.
  std::vector<Precedence> about_to_start_;  // Of those that had GPUs and quota when the line formed.
};

}  // namespace quoin::core::inline order
