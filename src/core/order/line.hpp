#pragma once

#include <optional>
#include <vector>

#include "core/view/view.hpp"

namespace quoin::core::inline order {

// Where a waiting job stands among all the others, now. Less goes first.
struct OrderKey {
  Need need = Need::start;
  Precedence precedence;
  std::vector<double> shares;
  bool not_overdue = true;
  SortKey in_lane;

  auto operator<=>(const OrderKey&) const = default;
};

Precedence precedence_of(const View& view, const LaneKey& lane);

// Merges the lanes into one line. It starts with the head of each, and the caller says who follows.
class Line {
 public:
  struct Turn {
    OrderKey order;
    Ticket ticket;
  };

  explicit Line(const View& view);

  // Empty when the line is.
  [[nodiscard]] std::optional<Turn> next();

  void add(const Ticket& ticket);
  // Adds the first job behind `ticket` in its lane that needs at most `longest`, looking only a little way.
  void add_follower(const Ticket& ticket, Duration longest = kForever);

  // Whether a job that it outranks waits for some of the same nodes.
  [[nodiscard]] bool outranks_a_rival(const LaneKey& lane, Precedence precedence) const;

 private:
  [[nodiscard]] OrderKey order_of(const Ticket& ticket) const;

  const View& view_;
  bool shares_count_;
  std::vector<Turn> heap_;
  std::vector<Precedence> about_to_start_;  // Of the lanes that had GPUs and quota when the line formed.
  bool all_rank_alike_ = true;
};

}  // namespace quoin::core::inline order
