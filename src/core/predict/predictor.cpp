#include "core/predict/predictor.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/context/cost_model.hpp"

namespace quoin::core::inline predict {
namespace {

constexpr int kBins = Distribution::kBins;
constexpr int kAnchorBin = Distribution::kAnchorBin;
// Without a time limit to count in fractions of, the bins run from a second to six years.
constexpr Duration kAbsoluteAnchor = std::chrono::seconds(1 << (kAnchorBin / 2));
constexpr int kHourBin = 24;

// Weights that fall off by these factors for each bin below and above the peak.
constexpr Distribution::Weights prior(int peak, float below, float above) {
  Distribution::Weights weights{};
  weights[peak] = 1;
  for (int bin = peak; bin-- > 0;) weights[bin] = weights[bin + 1] * below;
  for (int bin = peak + 1; bin < kBins; ++bin) weights[bin] = weights[bin - 1] * above;
  float total = 0;
  for (const float weight : weights) total += weight;
  for (float& weight : weights) weight /= total;
  return weights;
}

constexpr Distribution::Weights kAboutAnHour = prior(kHourBin, 0.8F, 0.6F);
constexpr Distribution::Weights kWithinTheLimit = prior(kAnchorBin, 0.7F, 0.02F);
constexpr Distribution::Weights kAboutTheEstimate = prior(kAnchorBin, 0.5F, 0.4F);

Duration anchor_of(const JobRequest& request) { return request.time_limit.value_or(kAbsoluteAnchor); }

// From the broadest class to the narrowest. A class that the request says nothing about is left out.
template <typename Visit>
void for_each_class(const JobRequest& request, Visit&& visit) {
  const Fingerprint all = Fingerprint().with(request.time_limit ? "limited" : "unlimited");
  const Fingerprint alike =
      all.with(request.gpus().count()).with(request.pods()).with(anchor_of(request).count());
  visit(all);
  visit(alike);
  if (!request.user.empty()) {
    visit(all.with(request.user));
    visit(alike.with(request.user));
  }
  if (!request.name.empty()) visit(alike.with(request.user).with(request.name));
}

Fingerprint batch_of(const Job& job) {
  const JobRequest& request = *job.request;
  return Fingerprint()
      .with(request.gpus().count())
      .with(request.pods())
      .with(anchor_of(request).count())
      .with(request.user)
      .with(job.submitted.time_since_epoch() / cost::kBatchSpan);
}

constexpr Fingerprint kAllEstimates = Fingerprint().with("estimates");

int bins_apart(Duration one, Duration other) {
  return std::abs(Distribution::bin_of(std::min(one, other), std::max(one, other)) - kAnchorBin);
}

}  // namespace

void Predictor::note_running(const Job& job, bool runs) {
  batches_.note_running(batch_of(job), job.id,
                        runs ? std::optional(*job.attempt->whole_since - job.saved) : std::nullopt);
}

Distribution Predictor::predict(const Job& job, Time now) const {
  const JobRequest& request = *job.request;
  Distribution history = from_history(request);
  batches_.pull_toward(history, batch_of(job), now);
  if (!request.estimate) return history;

  const Trust* known = trust_.find(kAllEstimates.with(request.user));
  if (known == nullptr) known = trust_.find(kAllEstimates);
  const Trust trust = known == nullptr ? Trust() : *known;
  const auto variance = [](float error) { return error * error + 0.01F; };
  const float in_estimate =
      variance(trust.history_error) / (variance(trust.history_error) + variance(trust.estimate_error));

  // The more trusted keeps its own bins, since moving weights between bins blurs them.
  Distribution estimate = from_estimate(request);
  if (in_estimate < 0.5F) {
    history.blend(estimate, in_estimate);
    return history;
  }
  estimate.blend(history, 1 - in_estimate);
  return estimate;
}

Distribution Predictor::from_history(const JobRequest& request) const {
  Distribution distribution(anchor_of(request), request.time_limit ? kWithinTheLimit : kAboutAnHour);
  for_each_class(request, [&](Fingerprint key) { pull_toward(distribution, key); });
  return distribution;
}

Distribution Predictor::from_estimate(const JobRequest& request) const {
  Distribution distribution(*request.estimate, kAboutTheEstimate);
  pull_toward(distribution, kAllEstimates);
  pull_toward(distribution, kAllEstimates.with(request.user));
  return distribution;
}

void Predictor::pull_toward(Distribution& distribution, Fingerprint key) const {
  if (const Histogram* past = histograms_.find(key)) {
    distribution.blend(past->counts, past->total, past->total / (past->total + cost::kBroaderClassWeight));
  }
}

void Predictor::learn(const Job& job, Duration run_time, Duration expected) {
  const JobRequest& request = *job.request;
  ++misses_[bins_apart(run_time, expected)];
  if (request.estimate) {
    const auto history_error = static_cast<float>(bins_apart(run_time, from_history(request).median()));
    const auto estimate_error = static_cast<float>(bins_apart(run_time, from_estimate(request).median()));
    for (const Fingerprint source : {kAllEstimates, kAllEstimates.with(request.user)}) {
      count(source, Distribution::bin_of(run_time, *request.estimate));
      Trust& trust = trust_.touch(source);
      trust.history_error += cost::kTrustLearningRate * (history_error - trust.history_error);
      trust.estimate_error += cost::kTrustLearningRate * (estimate_error - trust.estimate_error);
    }
  }
  const int bin = Distribution::bin_of(run_time, anchor_of(request));
  for_each_class(request, [&](Fingerprint key) { count(key, bin); });
  batches_.note_end(batch_of(job), bin);
}

void Predictor::count(Fingerprint key, int bin) {
  Histogram& histogram = histograms_.touch(key);
  if (histogram.total >= 2 * cost::kJobsRemembered) {
    histogram.total = 0;
    for (float& count : histogram.counts) {
      count = count < 0.01F ? 0 : count / 2;  // Or it would dwindle into denormals, which are slow.
      histogram.total += count;
    }
  }
  ++histogram.counts[bin];
  ++histogram.total;
}

PredictionError Predictor::error() const {
  PredictionError error;
  for (const std::int64_t jobs : misses_) error.jobs += jobs;
  if (error.jobs == 0) return error;
  error.within_2x =
      static_cast<double>(misses_[0] + misses_[1] + misses_[2]) / static_cast<double>(error.jobs);
  std::int64_t closer = misses_[0];
  for (int bins = 1; 2 * closer < error.jobs; closer += misses_[bins++])
    error.median_factor *= 1.4142135623730951;
  return error;
}

void Predictor::save(ArchiveWriter& out) const {
  histograms_.save(out);
  trust_.save(out);
  out.put(misses_);
}

void Predictor::load(ArchiveReader& in) {
  histograms_.load(in);
  trust_.load(in);
  misses_ = in.get<decltype(misses_)>();
}

}  // namespace quoin::core::inline predict
