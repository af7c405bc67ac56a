#include "gpu/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/format.hpp"
#include "base/random.hpp"
#include "gpu/cuda_card.hpp"
#include "gpu/probe_kernels.hpp"
#include "gpu/probe_mma.hpp"

namespace quoin::inline gpu {
namespace {

// Threads share a few inputs, so that the CPU has little to do. Primes, so that each input of `churn` meets
// every lane, and each mma problem every tensor core of an SM.
constexpr std::size_t kChurnInputs = 31;
constexpr std::size_t kMmaProblems = 3;
constexpr std::size_t kMostInputWords = 2048;

constexpr std::uint64_t kFewestSteps = 16;
constexpr std::uint64_t kMostSteps = 1 << 18;
constexpr int kTimedRounds = 16;
// Long enough to hide the cost of a launch, and far too short for a display's watchdog.
constexpr auto kShortestTimedRound = 20ms;
// Long enough that the card hardly rests while the CPU checks its answers.
constexpr auto kShortestLoadRound = 100ms;
constexpr auto kLoadLength = 16s;
// From the probe's start. A driver that is slow to start shortens the load, so that the probe is not killed.
constexpr auto kLatestLoad = 22s;
// If the driver refuses one, those before it are still tested.
constexpr std::size_t kMemoryPieces = 16;

class WrongAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Memory that is the host's too is left to the host, which can hang when it runs out. A desktop needs room
// for new windows, and the driver some for itself.
Bytes memory_to_test(const CudaCard& card, Bytes free) {
  if (card.shares_host_memory()) return std::min(free / 4, gibibytes(8));
  return card.drives_a_display() ? free * 3 / 4 : free * 95 / 100;
}

class ProbeRun {
 public:
  ProbeRun(const std::string& uuid, std::uint64_t seed)
      : card_(uuid),
        forms_(mma_forms(card_.capability())),
        seed_(seed),
        inputs_(card_.allocate(kMostInputWords)),
        results_(card_.allocate(2 * card_.threads())) {}

  // Speed is taken while the card is cool, and its memory is tested while it is warm.
  ProbeReport run() {
    card_.compile(probe_ptx(card_.capability()));
    const std::optional<double> speed = measure_speed();
    const std::string load = apply_load();
    const std::string memory = test_memory();
    if (!disputed_.empty()) {
      return {.evidence = fmt::format("in {}, all SMs agree with each other and not with the CPU, so the "
                                      "fault may be the driver's, the host's or the probe's",
                                      fmt::join(disputed_, ", "))};
    }
    return {.outcome = ProbeResult::passed,
            .evidence = fmt::format("no fault found on {} of {} SMs in {}, or in {}", sms_seen_.size(),
                                    card_.sm_count(), load, memory),
            .speed = speed};
  }

 private:
  using Seconds = std::chrono::duration<double>;

  // Rounds grow until they can be timed. The fastest counts, since clocks take a while to rise.
  std::optional<double> measure_speed() {
    Random random(seed_);
    std::optional<double> fastest;
    std::uint64_t steps = kFewestSteps;
    for (int timed = 0; timed < kTimedRounds;) {
      const Seconds length = run_churn(steps, random);
      if (length < kShortestTimedRound && steps < kMostSteps) {
        steps *= 2;
        timed = 0;
        continue;
      }
      ++timed;
      if (length <= 0s) continue;
      const double speed = static_cast<double>(steps * card_.threads()) / length.count() / 1e9;
      fastest = std::max(speed, fastest.value_or(0));
    }
    return fastest;
  }

  // The forms take turns, so that each meets the card at its warmest. Returns what ran.
  std::string apply_load() {
    std::vector<std::uint64_t> steps(std::max<std::size_t>(forms_.size(), 1), 1);
    Random random(seed_);
    Seconds load{};
    do {
      for (std::size_t form = 0; form < steps.size(); ++form) {
        const Seconds length =
            forms_.empty() ? run_churn(steps[form], random) : run_mma(forms_[form], steps[form], random);
        if (length < kShortestLoadRound && steps[form] < kMostSteps) steps[form] *= 2;
        load += length;
      }
    } while (load < kLoadLength && std::chrono::steady_clock::now() < began_ + kLatestLoad);

    if (forms_.empty()) return fmt::format("{:.0f}s of arithmetic (it is too old for mma)", load.count());
    std::vector<std::string_view> types(forms_.size());
    std::ranges::transform(forms_, types.begin(), mma_type_name);
    return fmt::format("arithmetic and {:.0f}s of mma ({})", load.count(), fmt::join(types, ", "));
  }

  Seconds run_churn(std::uint64_t steps, Random& random) {
    std::vector<std::uint64_t> values(kChurnInputs);
    std::ranges::generate(values, [&] { return random.next(); });
    card_.write(inputs_, values);
    card_.launch("churn", {inputs_, values.size(), steps, results_});
    for (std::uint64_t& value : values) value = churn_answer(value, steps);  // While the card works.
    return await_round("arithmetic", values);
  }

  Seconds run_mma(const Mma& mma, std::uint64_t steps, Random& random) {
    std::vector<std::uint64_t> inputs;
    std::vector<std::uint64_t> expected;
    for (std::size_t drawn = 0; drawn < kMmaProblems; ++drawn) {
      const MmaProblem problem = draw_mma_problem(mma, random);
      inputs.insert(inputs.end(), problem.inputs.begin(), problem.inputs.end());
      for (const std::uint64_t answer : problem.answers_per_step) expected.push_back(answer * steps);
    }
    card_.write(inputs_, inputs);
    card_.launch(mma_kernel_name(mma).c_str(), {inputs_, expected.size(), steps, results_});
    return await_round(fmt::format("{} mma", mma_type_name(mma)), expected);
  }

  // A card is convicted only if threads that had the same input differ from each other. So an error in what
  // the CPU expects convicts no card, and hides no fault either.
  Seconds await_round(const std::string& test, const std::vector<std::uint64_t>& expected) {
    const Seconds length = card_.await_launch();
    fetch_answers();
    const auto period = std::min(std::ssize(expected), std::ssize(answers_));
    if (!std::equal(answers_.begin() + period, answers_.end(), answers_.begin()))
      compare(test, [&](std::size_t thread) { return expected[thread % expected.size()]; });
    if (!std::equal(answers_.begin(), answers_.begin() + period, expected.begin())) disputed_.insert(test);
    return length;
  }

  // A pattern and then its complement, so that every bit holds both values. All pieces are written before any
  // is read, so that two addresses of one cell show. Returns what was tested.
  std::string test_memory() {
    const Bytes free = card_.free_memory();
    const std::size_t threads = card_.threads();
    const auto room = static_cast<std::size_t>(memory_to_test(card_, free).count()) / sizeof(std::uint64_t);
    const std::size_t terms = std::max<std::size_t>(room / kMemoryPieces / threads, 1);
    const std::size_t words = terms * threads;
    const std::vector<cuda::Address> pieces = allocate_pieces(words);
    Random random(seed_);
    std::uint64_t first = random.next();
    std::uint64_t stride = random.next() | 1;  // Odd, so that no two words are equal.
    for (int pass = 0; pass < 2; ++pass) {
      const auto word = [&](std::size_t piece, std::size_t at) {
        return first + (piece * words + at) * stride;
      };
      for (std::size_t piece = 0; piece < pieces.size(); ++piece)
        card_.launch("fill", {pieces[piece], words, word(piece, 0), stride});
      for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        card_.launch("add_up", {pieces[piece], words, results_});
        card_.await_launch();
        fetch_answers();
        compare("memory", [&](std::size_t thread) {
          return add_up_answer(word(piece, thread), threads * stride, terms);
        });
      }
      first = ~first;
      stride = -stride;
    }
    const Bytes tested(static_cast<std::int64_t>(pieces.size() * words * sizeof(std::uint64_t)));
    return fmt::format("{} of its {} of free memory", describe_bytes(tested), describe_bytes(free));
  }

  std::vector<cuda::Address> allocate_pieces(std::size_t words) {
    std::vector<cuda::Address> pieces;
    try {
      while (pieces.size() < kMemoryPieces) pieces.push_back(card_.allocate(words));
    } catch (const CudaError&) {
      if (pieces.empty()) throw;
    }
    return pieces;
  }

  void fetch_answers() {
    const std::vector<std::uint64_t> words = card_.read(results_, 2 * card_.threads());
    answers_.clear();
    sms_.clear();
    for (std::size_t word = 0; word < words.size(); word += 2) {
      answers_.push_back(words[word]);
      sms_.push_back(words[word + 1]);
    }
    for (std::size_t thread = 0; thread < sms_.size(); thread += kWarpThreads) sms_seen_.insert(sms_[thread]);
  }

  void compare(std::string_view test, const std::function<std::uint64_t(std::size_t)>& expected) const {
    std::vector<std::size_t> wrong;
    for (std::size_t thread = 0; thread < answers_.size(); ++thread) {
      if (answers_[thread] != expected(thread)) wrong.push_back(thread);
    }
    if (wrong.empty()) return;
    throw WrongAnswer(fmt::format("wrong {} in {} of {} threads: SM {} gave {:#018x} for {:#018x}", test,
                                  wrong.size(), answers_.size(), sms_[wrong[0]], answers_[wrong[0]],
                                  expected(wrong[0])));
  }

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  CudaCard card_;
  std::vector<Mma> forms_;
  std::uint64_t seed_;  // Each test starts from it anew, since how many rounds the last one ran is chance.
  cuda::Address inputs_;
  cuda::Address results_;
  std::vector<std::uint64_t> answers_;  // By thread, from the last launch.
  std::vector<std::uint64_t> sms_;
  std::set<std::uint64_t> sms_seen_;
  std::set<std::string> disputed_;  // Tests in which the whole card contradicts the CPU.
};

}  // namespace

ProbeReport probe_gpu(const std::string& uuid, std::uint64_t seed) {
  try {
    return ProbeRun(uuid, seed).run();
  } catch (const WrongAnswer& wrong) {
    return {.outcome = ProbeResult::wrong_answer,
            .evidence = fmt::format("{} (seed {})", wrong.what(), seed)};
  } catch (const CudaError& error) {
    return {.evidence = error.what()};
  }
}

}  // namespace quoin::inline gpu
