#pragma once

#include "base/time.hpp"

namespace quoin::core::inline context {

// The constants that trade one outcome against another. Losses and gains are in GPU-seconds.
namespace cost {

// Eviction.

// Time without progress when an evicted job starts again: it loads its program and its checkpoint.
constexpr Duration kRestart = 30s;
// The same for a job that moves by choice, which must also save and exit first.
constexpr Duration kMove = 3min;
// The chance that a job which saves when told to stop fails to, and falls back to its last checkpoint.
constexpr double kChanceSaveFails = 0.1;
// GPUs that a job with none counts as, so that its work has a price too.
constexpr double kLeastGpus = 0.01;
// GPU-seconds, for each GPU of each node, for breaking up a domain that a later job could have cleared by
// eviction. That is more than a job which saves loses when evicted, and less than most jobs which do not.
constexpr double kFragmentedGpu = 400;
// The share of a job's expected GPU time that a tighter block is taken to save.
constexpr double kTightBlockGain = 0.05;
// Eviction plans that are worked out in full. Blocks come best first, so later ones seldom win.
constexpr int kPlansCompared = 8;
// Jobs that may be moved to open one block, since each move can fail.
constexpr int kMostJobsMoved = 8;
// Refused starts after which a job may no longer clear space, or it would evict for nothing again and again.
constexpr int kRefusalsTolerated = 1;

// A job whose eviction was refused is left alone this long, so that the next plan looks elsewhere.
constexpr Duration kSparedAfterRefusal = 5min;
// A stopping job's seats are counted on for this long past its grace, since a kill takes time too.
constexpr Duration kExitAllowance = 60s;
// Between a spread-out job's searches for a tighter block, each of which costs an eviction plan.
constexpr Duration kBetweenLooksForABlock = 10min;

// Order and backfill.

// The pause after a refused start, and how often it doubles: a passing fault costs little, and a lasting one
// is tried about every 11 minutes.
constexpr Duration kFirstBackoff = 10s;
constexpr int kBackoffDoublings = 6;
// A waiting job's forecast is renewed after this, and then each time its wait doubles, so that a deep queue
// costs little to keep fresh.
constexpr Duration kFirstReview = 10min;

// Which of a forecast's percentiles a job must end by to be backfilled: the 94th. Dozens of
// jobs may be backfilled ahead of one gang, and any one that overruns delays it.
constexpr int kBackfillPercentile = 3;
// Jobs that backfill looks at in one lane. Time limits vary within a lane, while forecasts are much alike.
constexpr int kBackfillDepthByLimits = 100;
constexpr int kBackfillDepthByForecasts = 16;
// Hours of use that GPUs held now count as in fair share, or one account would take all that comes free.
constexpr double kFairShareLookahead = 1;

// Forecasts.

// Jobs' worth of evidence that a broader class of job counts as, against a narrower one.
constexpr float kBroaderClassWeight = 2;
// Jobs that each class remembers, so that a forecast follows a change of habits.
constexpr float kJobsRemembered = 200;
// The weight of the latest job in the trust given to a user's estimates: about five jobs change it.
constexpr float kTrustLearningRate = 0.2F;

// Packing, where worth is in thousandths of a GPU.

// For each free GPU of a node. It decides only near ties, which then go to the fuller node.
constexpr double kFreeGpu = 0.2;
// The weight of what the commonest kinds of pod could use of a node, beside its free GPUs at 1.
constexpr double kCommonKindsWeight = 0.2;
// The share of the average cpus and memory that a GPU is taken to need. A node that is a little short of
// them can still be filled, with the pods that need least.
constexpr double kLeanNeeds = 0.85;
// Under the `power` placer a watt costs 1 for each percent by which the load is below kFullPercent, up to
// kMostForAWatt. So power counts while there is room to spare, and room counts as the cluster fills.
constexpr int kFullPercent = 85;
constexpr int kMostForAWatt = 10;

// Measured use.

// The part of a GPU's memory, as a divisor, that a guest leaves free beyond its owner's peak, lest it grow.
constexpr int kMemoryMarginDivisor = 20;
// A user is warned this long before an idle job is reclaimed, which is time enough to wake it.
constexpr Duration kWarningAhead = 5min;
// A request is reported as too large below this share of it at peak. Less slack than that is prudence.
constexpr double kOversizedBelow = 0.75;

// Health.

// Probes in a row that gate a slow card, since one may be chance, and passes in a row that bring it back.
constexpr int kSlowProbesToGate = 2;
constexpr int kPassesToReturn = 3;
// Suspect incidents, each within a day of the last, that gate a card. Sound cards have one now and then.
constexpr int kSuspectIncidentsToGate = 3;
// The percent of all GPUs that one check may gate in a short time. Past that, the check is likelier at fault.
constexpr int kBreakerPercent = 20;

// Probes beyond the routine ones take at most one part in this many of the cluster's GPU time.
constexpr int kProbeBudgetParts = 200;
// The GPUs, and the GPU time, from which a gang is probed for, since one bad card voids all its work.
constexpr int kLargeGang = 16;
constexpr Duration kWorkWorthAProbe = 32h;
// Each doubling of that work earns one more round of probes, up to this, when few faults are left to find.
constexpr int kMostRoundsOfProbes = 6;

}  // namespace cost

}  // namespace quoin::core::inline context
