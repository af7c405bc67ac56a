#pragma once

#include <variant>
#include <vector>

#include "core/ledger/ledger.hpp"
#include "core/quota/accounts.hpp"

namespace quoin::core::inline ledger {

// Tentative changes to the ledger and to the queues' accounts, which every question asked meanwhile sees.
// They are undone unless committed.
class Transaction {
 public:
  using Savepoint = std::size_t;

  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { roll_back_to(0); }

  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  ClaimId add(Claim claim) {
    claim.planned = true;
    return std::get<Added>(steps_.emplace_back(Added{ledger_.add(claim)})).claim;
  }

  // Supposes that a claim were gone.
  void ignore(ClaimId claim) {
    ledger_.suspend(claim);
    steps_.emplace_back(Ignored{claim});
  }

  // Undoes ignore() for one claim, whatever came after it. No savepoint undoes this.
  void heed(ClaimId claim) { ledger_.resume(claim); }

  // Supposes that the node were not out of service for this reason.
  void ignore(NodeId node, Ledger::Outage outage) {
    if (ledger_.mark_outage(node, outage, false)) steps_.emplace_back(Reopened{node, outage});
  }

  // Supposes that the account, and each above it, were charged this much more.
  void charge(Account& account, const Charge& change) {
    add_charge(account, change);
    steps_.emplace_back(Charged{&account, change});
  }

  [[nodiscard]] Savepoint savepoint() const { return steps_.size(); }

  void roll_back_to(Savepoint savepoint) {
    for (; steps_.size() > savepoint; steps_.pop_back()) {
      const Step* step = &steps_.back();
      if (const auto* added = std::get_if<Added>(step)) ledger_.remove(added->claim);
      if (const auto* ignored = std::get_if<Ignored>(step);
          ignored != nullptr && ledger_.is_suspended(ignored->claim))
        ledger_.resume(ignored->claim);
      if (const auto* reopened = std::get_if<Reopened>(step))
        ledger_.mark_outage(reopened->node, reopened->outage, true);
      if (const auto* charged = std::get_if<Charged>(step)) add_charge(*charged->account, -charged->change);
    }
  }

  // Keeps the added claims. The rest is undone, since only a driver's report ends a claim, and accounts are
  // charged by the jobs' facts.
  void commit() {
    std::erase_if(steps_, [](const Step& step) { return std::holds_alternative<Added>(step); });
    roll_back_to(0);
  }

 private:
  struct Added {
    ClaimId claim;
  };
  struct Ignored {
    ClaimId claim;
  };
  struct Reopened {
    NodeId node;
    Ledger::Outage outage;
  };
  struct Charged {
    Account* account;
    Charge change;
  };
  using Step = std::variant<Added, Ignored, Reopened, Charged>;

  Ledger& ledger_;
  std::vector<Step> steps_;
};

}  // namespace quoin::core::inline ledger
