#include "gpu/probe.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/format.hpp"
#include "base/random.hpp"
#include "gpu/cuda_card.hpp"
#include "gpu/probe_kernels.hpp"

namespace quoin::inline gpu {
namespace {

// Threads share a few inputs, so that the CPU has little to do. A prime, so that each meets every lane.
constexpr std::size_t kChurnInputs = 31;
constexpr std::uint64_t kFewestSteps = 16;
constexpr std::uint64_t kMostSteps = 1 << 18;
constexpr int kTimedRounds = 16;
// Long enough to hide the cost of a launch, and far too short for a display's watchdog.
constexpr auto kShortestTimedRound = 20ms;
constexpr Bytes kMostProbedMemory = gibibytes(8);

class ProbeRun {
 public:
  ProbeRun(const std::string& uuid, std::uint64_t seed)
      : card_(uuid, probe_ptx()), random_(seed), results_(card_.allocate(2 * card_.threads())) {}

  ProbeReport run() {
    if (const std::optional<ProbeReport> trouble = test_arithmetic()) return *trouble;
    if (const std::optional<ProbeReport> trouble = test_memory()) return *trouble;
    return {.outcome = ProbeResult::passed,
            .evidence = fmt::format("no fault found on {} of {} SMs, or in {} of memory", sms_seen_.size(),
                                    card_.sm_count(), describe_bytes(memory_tested_)),
            .speed = speed_};
  }

 private:
  // Rounds grow until they can be timed. The fastest counts, since clocks take a while to rise.
  std::optional<ProbeReport> test_arithmetic() {
    const cuda::Address inputs = card_.allocate(kChurnInputs);
    std::uint64_t steps = kFewestSteps;
    for (int timed = 0; timed < kTimedRounds;) {
      std::vector<std::uint64_t> values(kChurnInputs);
      std::ranges::generate(values, [&] { return random_.next(); });
      card_.write(inputs, values);
      card_.launch("churn", {inputs, kChurnInputs, steps, results_});
      for (std::uint64_t& value : values) value = churn_answer(value, steps);  // While the card works.
      const std::chrono::duration<double> length = card_.await_launch();

      fetch_answers();
      if (is_unanimous() && !std::ranges::equal(values, std::span(answers_).first(kChurnInputs))) {
        return ProbeReport{.evidence =
                               "all SMs agree with each other and not with the CPU, so the fault may "
                               "be the driver's or the host's"};
      }
      if (auto wrong =
              compare("arithmetic", [&](std::size_t thread) { return values[thread % kChurnInputs]; }))
        return wrong;

      if (length < kShortestTimedRound && steps < kMostSteps) {
        steps *= 2;
        timed = 0;
        continue;
      }
      ++timed;
      if (length <= 0s) continue;
      const double speed = static_cast<double>(steps * card_.threads()) / length.count() / 1e9;
      speed_ = std::max(speed, speed_.value_or(0));
    }
    return std::nullopt;
  }

  // A pattern and then its complement, so that every bit holds both values.
  std::optional<ProbeReport> test_memory() {
    const std::size_t threads = card_.threads();
    const auto room = static_cast<std::size_t>(std::min(card_.free_memory() / 2, kMostProbedMemory).count());
    const std::size_t terms = std::max<std::size_t>(room / sizeof(std::uint64_t) / threads, 1);
    const std::size_t words = terms * threads;
    const cuda::Address memory = card_.allocate(words);
    std::uint64_t first = random_.next();
    std::uint64_t stride = random_.next() | 1;  // Odd, so that no two words are equal.
    for (int pass = 0; pass < 2; ++pass) {
      card_.launch("fill", {memory, words, first, stride});
      card_.launch("add_up", {memory, words, results_});
      card_.await_launch();
      fetch_answers();
      const auto expected = [&](std::size_t thread) {
        return add_up_answer(first + thread * stride, threads * stride, terms);
      };
      if (auto wrong = compare("memory", expected)) return wrong;
      first = ~first;
      stride = -stride;
    }
    memory_tested_ = Bytes(static_cast<std::int64_t>(words * sizeof(std::uint64_t)));
    return std::nullopt;
  }

  void fetch_answers() {
    const std::vector<std::uint64_t> words = card_.read(results_, 2 * card_.threads());
    answers_.clear();
    sms_.clear();
    for (std::size_t word = 0; word < words.size(); word += 2) {
      answers_.push_back(words[word]);
      sms_.push_back(words[word + 1]);
    }
    sms_seen_.insert(sms_.begin(), sms_.end());
  }

  // Whether threads that had the same input gave the same answer.
  [[nodiscard]] bool is_unanimous() const {
    return answers_.size() > kChurnInputs &&
           std::equal(answers_.begin() + kChurnInputs, answers_.end(), answers_.begin());
  }

  [[nodiscard]] std::optional<ProbeReport> compare(
      std::string_view test, const std::function<std::uint64_t(std::size_t)>& expected) const {
    std::vector<std::size_t> wrong;
    for (std::size_t thread = 0; thread < answers_.size(); ++thread) {
      if (answers_[thread] != expected(thread)) wrong.push_back(thread);
    }
    if (wrong.empty()) return std::nullopt;
    return ProbeReport{
        .outcome = ProbeResult::wrong_answer,
        .evidence =
            fmt::format("wrong {} in {} of {} threads: SM {} gave {:#018x} for {:#018x}", test, wrong.size(),
                        answers_.size(), sms_[wrong[0]], answers_[wrong[0]], expected(wrong[0]))};
  }

  CudaCard card_;
  Random random_;
  cuda::Address results_;
  std::vector<std::uint64_t> answers_;  // By thread, from the last launch.
  std::vector<std::uint64_t> sms_;
  std::set<std::uint64_t> sms_seen_;
  std::optional<double> speed_;
  Bytes memory_tested_;
};

}  // namespace

ProbeReport probe_gpu(const std::string& uuid, std::uint64_t seed) {
  try {
    ProbeReport report = ProbeRun(uuid, seed).run();
    if (report.outcome == ProbeResult::wrong_answer) report.evidence += fmt::format(" (seed {})", seed);
    return report;
  } catch (const CudaError& error) {
    return {.evidence = error.what()};
  }
}

}  // namespace quoin::inline gpu
