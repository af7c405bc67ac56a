#include "core/pass/admission.hpp"

#include <algorithm>
#include <utility>

#include "core/holds/reservations.hpp"
#include "core/jobs/lifecycle.hpp"
#include "core/pass/seating.hpp"
#include "core/preempt/defragment.hpp"
#include "core/preempt/preemption.hpp"
#include "core/quota/starvation.hpp"
#include "core/usage/lending.hpp"

namespace quoin {
namespace {

// A job whose starts keep being refused would otherwise clear space for nothing, again and again.
constexpr int kRefusalsTolerated = 1;

bool may_clear_space(const JobEntry& entry) {
  const auto& hold = entry.job.hold;
  return entry.job.refusals <= kRefusalsTolerated && (!hold || hold->kind == HoldKind::reservation);
}

bool in_one_class(const Standing& one, const Standing& other) {
  return one.precedence == other.precedence && one.shares == other.shares &&
         one.in_good_time == other.in_good_time;
}

const Line::Turn* first_rival(const std::vector<Line::Turn>& turns, const Line::Turn& turn) {
  const auto rival = std::ranges::find_if(turns, [&](const Line::Turn& other) {
    return compete(*other.ticket.lane.demand, *turn.ticket.lane.demand);
  });
  return rival == turns.end() ? nullptr : &*rival;
}

class Admission {
 public:
  explicit Admission(State& state) : state_(state), line_(state), guard_(state) {}

  void run() {
    while (const std::optional<Line::Turn> turn = line_.next()) {
      if (!overdue_.empty() && !in_one_class(overdue_.front().standing, turn->standing))
        reserve_for_overdue();
      JobEntry& entry = state_.jobs.at(turn->ticket.rank.job);
      if (entry.ticket != turn->ticket)
        continue;  // It has lost its reservation, and so there is another round.
      if (entry.job.attempt ? grow(entry) : admit(entry, *turn)) {
        line_.add_follower(turn->ticket);
        if (entry.job.attempt && entry.ticket) line_.add(*entry.ticket);
      } else if (state_.settings().head_blocks && turn->standing.need == Need::start &&
                 entry.barred_by.empty()) {
        return;
      }
    }
    reserve_for_overdue();
  }

 private:
  bool grow(JobEntry& entry) {
    return entry.ticket->lane.need == Need::missing_pods ? try_to_complete_gang(state_, entry)
                                                         : try_to_start_one_pod(state_, entry);
  }

  // True if the job started or got a hold, so that the next in its lane may be luckier than it was.
  bool admit(JobEntry& entry, const Line::Turn& turn) {
    const Precedence precedence = precedence_of(state_, turn.ticket.lane);
    if (!entry.job.hold && guard_.ahead_of(turn.ticket)) return false;
    if (const auto block = block_of(entry, turn.ticket.lane))
      return meet_quota_block(entry, precedence, *block);

    // A share that fits in a loan leaves a GPU whole for another job that waits.
    if (entry.demand->gpus < kOneGpu && state_.waiting.lanes().size() > 1 &&
        try_to_start_as_guest(state_, entry))
      return true;

    Seating seating;
    if (state_.settings().gang || entry.job.hold || entry.demand->pods == 1) {
      seating = try_to_start(state_, entry, precedence);
    } else if (try_to_start_one_pod(state_, entry)) {
      return true;
    }
    if (seating.outcome != Seating::Outcome::no_room) return true;
    if (may_clear_space(entry) && clear_space(entry, turn, precedence)) return true;
    if (try_to_start_as_guest(state_, entry)) return true;
    if (seating.backfill_window > Duration()) line_.add_follower(turn.ticket, seating.backfill_window);
    return false;
  }

  std::optional<QuotaBlock> block_of(const JobEntry& entry, const LaneKey& lane) {
    if (!state_.accounts.has_quotas()) return std::nullopt;
    TrialCharges without_own_promise;
    without_own_promise.post(*entry.user, -entry.charge);
    return quota_block(state_.accounts, stake_of(lane), Leavers::still_count, state_.now);
  }

  bool meet_quota_block(JobEntry& entry, Precedence precedence, const QuotaBlock& block) {
    if (entry.job.hold && !is_firm(entry.job.hold->kind)) set_hold(state_, entry, std::nullopt);
    if (block.kind == QuotaBlock::Kind::budget) {
      const Duration step = UsageWindow::step_of(state_.accounts.window());
      state_.retry_at = std::min(state_.retry_at, Time((state_.now.time_since_epoch() / step + 1) * step));
    }
    return block.kind == QuotaBlock::Kind::limit && may_clear_space(entry) &&
           try_to_preempt(state_, entry, precedence);
  }

  bool clear_space(JobEntry& entry, const Line::Turn& turn, Precedence precedence) {
    if (try_to_defragment(state_, entry) || try_to_preempt(state_, entry, precedence)) return true;
    if (entry.job.hold) {
      if (fresh_openings_) improve_reservation(state_, entry);
      return false;
    }
    const Reservations rule = state_.settings().reservations;
    if (rule == Reservations::none) return false;
    const Line::Turn* rival = first_rival(first_blocked_, turn);
    const bool first = rival == nullptr || outranks(precedence, rival->standing.precedence);
    const bool at_once = first && (rule == Reservations::first_blocked ||
                                   line_.outranks_a_rival(turn.ticket.lane, precedence));
    if (at_once && try_to_reserve(state_, entry, precedence)) return true;

    // In a backlog every job is overdue, and reserving for them all would undo fair shares.
    const bool owed_less = rival != nullptr && rival->standing.precedence == turn.standing.precedence &&
                           rival->standing.shares != turn.standing.shares;
    if (turn.ticket.lane.overdue && !owed_less) overdue_.push_back(turn);
    if (rival == nullptr) first_blocked_.push_back(turn);
    return false;
  }

  // Overdue jobs are tried largest first, but it is the oldest that is reserved for.
  void reserve_for_overdue() {
    std::ranges::sort(overdue_, {}, [](const Line::Turn& turn) {
      return std::pair(turn.ticket.rank.submitted, turn.ticket.rank.job);
    });
    std::vector<Line::Turn> tried;
    for (const Line::Turn& turn : overdue_) {
      JobEntry& entry = state_.jobs.at(turn.ticket.rank.job);
      if (entry.job.attempt || first_rival(tried, turn) != nullptr) continue;
      try_to_reserve(state_, entry, precedence_of(state_, turn.ticket.lane));
      tried.push_back(turn);
    }
    overdue_.clear();
  }

  State& state_;
  Line line_;
  StarvationGuard guard_;
  std::vector<Line::Turn>
      first_blocked_;  // For each set of nodes, the first job that found no room and has no hold.
  std::vector<Line::Turn> overdue_;  // Blocked, in the class of jobs that is now having its turn.
  bool fresh_openings_ = state_.openings != state_.openings_at_last_pass;
};

}  // namespace

void admit_waiting_jobs(State& state) {
  state.retry_at = kNever;
  if (!state.waiting.lanes().empty()) Admission(state).run();
}

}  // namespace quoin
