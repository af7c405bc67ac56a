#include "core/pass/admission.hpp"

#include <algorithm>
#include <utility>

#include "core/context/cost_model.hpp"
#include "core/nominations/nominations.hpp"
#include "core/order/starvation.hpp"
#include "core/pass/growing.hpp"
#include "core/pass/lending.hpp"
#include "core/pass/seating.hpp"

namespace quoin::core::inline pass {
namespace {

bool may_clear_space(const JobEntry& entry) {
  const auto& nomination = entry.job.nomination;
  return entry.job.refusals <= cost::kRefusalsTolerated &&
         (!nomination || nomination->kind == NominationKind::backfill);
}

bool in_one_class(const OrderKey& one, const OrderKey& other) {
  return one.precedence == other.precedence && one.shares == other.shares &&
         one.not_overdue == other.not_overdue;
}

const Line::Turn* first_rival(const std::vector<Line::Turn>& turns, const Line::Turn& turn) {
  const auto rival = std::ranges::find_if(turns, [&](const Line::Turn& other) {
    return compete(*other.ticket.lane.demand, *turn.ticket.lane.demand);
  });
  return rival == turns.end() ? nullptr : &*rival;
}

class Admission {
 public:
  Admission(const View& view, Lifecycle& lifecycle, Preemptor& preemptor, Starter& starter,
            bool fresh_openings)
      : view_(view),
        lifecycle_(lifecycle),
        preemptor_(preemptor),
        starter_(starter),
        fresh_openings_(fresh_openings) {}

  Time run() {
    while (const std::optional<Line::Turn> turn = line_.next()) {
      if (!overdue_.empty() && !in_one_class(overdue_.front().order, turn->order)) nominate_overdue();
      const JobEntry& entry = view_.jobs.at(turn->ticket.key.job);
      // It has lost its nomination, and so there will be another round.
      if (entry.ticket != turn->ticket) continue;
      if (entry.job.attempt ? grow(entry) : admit(entry, *turn)) {
        line_.add_follower(turn->ticket);
        if (entry.job.attempt && entry.ticket) line_.add(*entry.ticket);
      } else if (view_.settings().head_blocks && turn->order.need == Need::start && entry.barred_by.empty()) {
        return retry_at_;
      }
    }
    nominate_overdue();
    return retry_at_;
  }

 private:
  bool grow(const JobEntry& entry) {
    return entry.ticket->lane.need == Need::missing_pods ? try_to_complete_gang(view_, lifecycle_, entry)
                                                         : try_to_start_one_pod(view_, lifecycle_, entry);
  }

  // True if the job started or has seats coming, so that the next in its lane is worth a try.
  bool admit(const JobEntry& entry, const Line::Turn& turn) {
    const Precedence precedence = precedence_of(view_, turn.ticket.lane);
    if (!entry.job.nomination && guard_.ahead_of(turn.ticket)) return false;
    if (const auto block = block_of(entry)) return meet_quota_block(entry, precedence, *block);
    // A share that fits in a loan leaves a GPU whole for another job that waits.
    if (entry.demand->gpus < kOneGpu && view_.jobs.waiting().lanes().size() > 1 &&
        try_to_start_as_guest(view_, lifecycle_, entry))
      return true;

    Duration longest_backfill{};
    const bool whole = view_.settings().gang || entry.job.nomination || entry.demand->pods == 1;
    if (whole ? try_to_start(entry, precedence, longest_backfill)
              : try_to_start_one_pod(view_, lifecycle_, entry))
      return true;
    if (may_clear_space(entry) && clear_space(entry, turn, precedence)) return true;
    if (try_to_start_as_guest(view_, lifecycle_, entry)) return true;
    if (longest_backfill > Duration()) line_.add_follower(turn.ticket, longest_backfill);
    return false;
  }

  bool try_to_start(const JobEntry& entry, Precedence precedence, Duration& longest_backfill) {
    Transaction transaction = view_.transaction();
    Backfilling found{place_without_backfill(view_, transaction, entry)};
    const bool is_backfilled = !found.placement;
    if (is_backfilled) found = place_by_backfill(view_, transaction, entry, precedence);
    longest_backfill = found.longest;
    if (!found.placement) return false;
    starter_.start_or_nominate(entry, precedence, transaction, *std::move(found.placement), is_backfilled);
    return true;
  }

  [[nodiscard]] std::optional<QuotaBlock> block_of(const JobEntry& entry) const {
    if (!view_.accounts.has_quotas()) return std::nullopt;
    Transaction without_own_promise = view_.transaction();
    without_own_promise.charge(*entry.user, -entry.charge);
    return quota_block(view_.accounts, quota_of(entry.ticket->lane), view_.now());
  }

  bool meet_quota_block(const JobEntry& entry, Precedence precedence, const QuotaBlock& block) {
    if (entry.job.nomination && !entry.has_firm_nomination()) lifecycle_.nominate(entry.job.id, std::nullopt);
    if (block.kind == QuotaBlock::Kind::budget) {
      const Duration step = UsageWindow::step_of(view_.accounts.window());
      retry_at_ = Time((view_.now().time_since_epoch() / step + 1) * step);
    }
    return block.kind == QuotaBlock::Kind::limit && may_clear_space(entry) &&
           preemptor_.try_to_make_room(entry, precedence);
  }

  bool clear_space(const JobEntry& entry, const Line::Turn& turn, Precedence precedence) {
    if (preemptor_.try_to_defragment(entry) || preemptor_.try_to_make_room(entry, precedence)) return true;
    if (entry.job.nomination) {
      auto better = fresh_openings_ ? better_nomination(view_, entry) : std::nullopt;
      if (better) lifecycle_.nominate(entry.job.id, std::move(better));
      return false;
    }
    const Backfill rule = view_.settings().backfill;
    if (rule == Backfill::none) return false;
    const Line::Turn* rival = first_rival(first_blocked_, turn);
    const bool first = rival == nullptr || outranks(precedence, rival->order.precedence);
    const bool at_once =
        first && (rule == Backfill::easy || line_.outranks_a_rival(turn.ticket.lane, precedence));
    if (at_once && try_to_nominate(view_, lifecycle_, entry, precedence)) return true;
    // In a backlog every job is overdue, and nominating them all would undo fair shares.
    const bool owed_less = rival != nullptr && rival->order.precedence == turn.order.precedence &&
                           rival->order.shares != turn.order.shares;
    if (turn.ticket.lane.overdue && !owed_less) overdue_.push_back(turn);
    if (rival == nullptr) first_blocked_.push_back(turn);
    return false;
  }

  // Overdue jobs are tried largest first, but it is the oldest that is nominated.
  void nominate_overdue() {
    std::ranges::sort(overdue_, {}, [](const Line::Turn& turn) {
      return std::pair(turn.ticket.key.submitted, turn.ticket.key.job);
    });
    std::vector<Line::Turn> tried;
    for (const Line::Turn& turn : overdue_) {
      const JobEntry& entry = view_.jobs.at(turn.ticket.key.job);
      if (entry.job.attempt || first_rival(tried, turn) != nullptr) continue;
      try_to_nominate(view_, lifecycle_, entry, precedence_of(view_, turn.ticket.lane));
      tried.push_back(turn);
    }
    overdue_.clear();
  }

  const View& view_;
  Lifecycle& lifecycle_;
  Preemptor& preemptor_;
  Starter& starter_;
  bool fresh_openings_;
  Line line_{view_};
  StarvationGuard guard_{view_};
  std::vector<Line::Turn> first_blocked_;  // For each set of nodes, the first job that found no room.
  std::vector<Line::Turn> overdue_;        // Blocked, in the class of jobs that is now having its turn.
  Time retry_at_ = kNever;
};

}  // namespace

Time admit_waiting_jobs(const View& view, Lifecycle& lifecycle, Preemptor& preemptor, Starter& starter,
                        bool fresh_openings) {
  if (view.jobs.waiting().lanes().empty()) return kNever;
  const std::uint64_t put_off = preemptor.searches_put_off();
  const Time retry_at = Admission(view, lifecycle, preemptor, starter, fresh_openings).run();
  return preemptor.searches_put_off() == put_off ? retry_at : std::min(retry_at, view.now() + 1s);
}

}  // namespace quoin::core::inline pass
