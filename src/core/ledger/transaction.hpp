#pragma once

#include <cstddef>
#include <vector>

#include "core/ledger/ledger.hpp"

namespace quoin {

// Tentative changes to the ledger, which every question asked meanwhile sees. Undone unless committed.
class Transaction {
 public:
  using Mark = std::size_t;

  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { roll_back_to(0); }

  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  ClaimId add(Claim claim) {
    claim.planned = true;
    steps_.push_back({.claim = ledger_.add(claim), .added = true});
    return steps_.back().claim;
  }

  // Supposes that a claim were gone.
  void lift(ClaimId claim) {
    ledger_.suspend(claim);
    steps_.push_back({.claim = claim, .added = false});
  }

  [[nodiscard]] Mark mark() const { return steps_.size(); }

  void roll_back_to(Mark mark) {
    for (; steps_.size() > mark; steps_.pop_back()) {
      const Step& step = steps_.back();
      step.added ? ledger_.remove(step.claim) : ledger_.resume(step.claim);
    }
  }

  // Keeps the added claims. Lifted ones come back, since only a driver's report ends a claim.
  void commit() {
    std::erase_if(steps_, [](const Step& step) { return step.added; });
    roll_back_to(0);
  }

 private:
  struct Step {
    ClaimId claim;
    bool added = false;
  };

  Ledger& ledger_;
  std::vector<Step> steps_;
};

}  // namespace quoin
