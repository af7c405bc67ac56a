#include "workload/openb.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/csv_cell.hpp"
#include "base/format.hpp"
#include "base/numerals.hpp"
#include "base/parse.hpp"
#include "base/suggest.hpp"
#include "config/cluster_file.hpp"
#include "config/spelling.hpp"
#include "workload/csv_reader.hpp"
#include "workload/layout.hpp"

namespace quoin::inline workload {
namespace {

constexpr std::int64_t kMostListedAmount = 1'000'000'000;

bool is_list_column(std::string_view name) {
  return std::ranges::count(split_list("name sn cpu_milli memory_mib num_gpu gpu", " "),
                            canonical_column(name)) > 0;
}

// One column of a list, and its cell in the current row.
class ListColumn {
 public:
  enum class Presence { required, optional };

  ListColumn(const CsvReader& file, std::string_view name, Presence presence = Presence::required)
      : file_(file), name_(name) {
    for (std::size_t at = 0; at < file.header().size(); ++at) {
      if (canonical_column(file.header()[at]) != name) continue;
      if (at_) file.fail(fmt::format("the column '{}' comes twice", name));
      at_ = at;
    }
    if (at_) return;
    for (const std::string& title : file.header()) {
      if (presence == Presence::optional && nearest_name(title, std::array{name}))
        file.fail(fmt::format("unknown column {}; did you mean '{}'?", in_quotes(title), name));
    }
    if (presence == Presence::required) file.fail(fmt::format("the header has no column '{}'", name));
  }

  [[nodiscard]] std::string_view text() const { return at_ ? trim(file_.cells()[*at_]) : ""; }

  [[nodiscard]] std::int64_t number(std::int64_t most = kMostListedAmount) const {
    const Result<std::int64_t> parsed = parse_integer(whole_text(), 0, most);
    if (!parsed) fail(parsed.error());
    return *parsed;
  }
  [[nodiscard]] std::int64_t number_or_zero(std::int64_t most = kMostListedAmount) const {
    return text().empty() ? 0 : number(most);
  }

  // For the column that tells the rows apart.
  std::string unique_text() {
    if (text().empty()) fail("the cell is empty");
    if (equal_ignoring_case(text(), "total")) fail("this looks like a row of totals: remove it");
    const auto [first, fresh] = first_lines_.emplace(text(), file_.line());
    if (!fresh) fail(fmt::format("{} is also on line {}", in_quotes(text()), first->second));
    return first->first;
  }

  [[noreturn]] void fail(std::string_view cause) const { file_.fail(fmt::format("{}: {}", name_, cause)); }

 private:
  // The lists hold only whole numbers, so the mark in 12.288 separates thousands.
  [[nodiscard]] std::string whole_text() const {
    const MarkEvidence evidence = mark_evidence(text());
    return with_plain_numbers(text(), evidence.decimal.value_or(other_mark(evidence.doubtful.value_or(','))));
  }

  const CsvReader& file_;
  std::string_view name_;
  std::optional<std::size_t> at_;
  std::unordered_map<std::string, std::int64_t> first_lines_;
};

MilliGpus listed_gpus(const ListColumn& count, const ListColumn& thousandths) {
  const std::int64_t devices = count.number(kMaxGpusPerNode);
  const MilliGpus share(thousandths.number_or_zero(kOneGpu.count()));
  if (devices > 0 && share == MilliGpus()) thousandths.fail("a pod with GPUs needs from 1 to 1000 of each");
  if (devices > 1 && share < kOneGpu) thousandths.fail("a pod with several GPUs takes 1000 of each");
  return share * devices;
}

std::vector<NodeSpec> read_node_list(const std::string& path, const Encoding& encoding) {
  CsvReader file(path, is_list_column, {.encoding = encoding});
  ListColumn name(file, "sn");
  const ListColumn cpus(file, "cpu_milli");
  const ListColumn memory(file, "memory_mib");
  const ListColumn gpus(file, "gpu");
  const ListColumn model(file, "model");
  std::vector<NodeSpec> nodes;
  while (file.next_row()) {
    if (std::ssize(nodes) == kMaxNodes)
      file.fail(fmt::format("a cluster may have at most {}", plural(kMaxNodes, "node")));
    nodes.push_back({.name = name.unique_text(),
                     .gpus = static_cast<int>(gpus.number(kMaxGpusPerNode)),
                     .gpu_model = std::string(model.text()),
                     .cpus = MilliCpus(cpus.number()),
                     .memory = mebibytes(memory.number())});
  }
  if (nodes.empty()) file.fail("the file lists no nodes");
  return nodes;
}

// A cluster file begins with a key and its colon. A pipe can be read only once, and is taken for a list.
bool is_node_list(const std::string& source, const Encoding& encoding) {
  std::error_code ignored;
  if (std::filesystem::is_fifo(source, ignored)) return true;
  if (!std::filesystem::is_regular_file(source, ignored)) return false;
  const std::unique_ptr<ByteSource> text = open_text(source, {.name = encoding.name});
  const std::string head = lowercase(text->next().value_or(""));
  if (head.find("cpu_milli") != std::string::npos && head.find("nodes:") == std::string::npos) return true;
  for (const std::string_view line : split_list(head, "\r\n")) {
    if (!line.starts_with('#')) return line.find_first_of(",;\t|") < line.find(':');
  }
  return false;
}

}  // namespace

PodList read_pod_list(const std::string& path, std::vector<std::string>* notes, const Encoding& encoding) {
  CsvReader file(path, is_list_column, {.encoding = encoding});
  ListColumn name(file, "name");
  const ListColumn cpus(file, "cpu_milli");
  const ListColumn memory(file, "memory_mib");
  const ListColumn gpus(file, "num_gpu");
  const ListColumn share(file, "gpu_milli");
  const ListColumn models(file, "gpu_spec", ListColumn::Presence::optional);

  PodList pods;
  std::map<JobRequest, std::shared_ptr<const JobRequest>> requests;
  while (file.next_row()) {
    JobRequest request;
    request.groups.front().shape = {.gpus = listed_gpus(gpus, share),
                                    .cpus = MilliCpus(cpus.number_or_zero()),
                                    .memory = mebibytes(memory.number_or_zero())};
    request.gpu_models = *spelling::Choices::read(models.text());
    std::ranges::sort(request.gpu_models);
    std::shared_ptr<const JobRequest>& shared = requests[request];
    if (!shared) shared = std::make_shared<const JobRequest>(std::move(request));
    pods.push_back({name.unique_text(), shared});
  }
  if (pods.empty()) file.fail("the file lists no pods");
  if (notes != nullptr) *notes = file.notes();
  return pods;
}

void write_pod_list(std::ostream& out, const PodList& pods) {
  out << "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";
  for (const ListedPod& pod : pods) {
    const PodShape& shape = pod.shape();
    out << fmt::format("{},{},{},{},{},{}\n", csv_cell(pod.name), shape.cpus.value_or(MilliCpus()).count(),
                       shape.memory.value_or(Bytes()) / mebibytes(1), shape.devices(), shape.share().count(),
                       csv_cell(spelling::Choices::write(pod.request->gpu_models)));
  }
}

Cluster load_node_list_or_cluster(const std::string& source, const Encoding& encoding) {
  return is_node_list(source, encoding) ? Cluster{.nodes = read_node_list(source, encoding)}
                                        : load_cluster(source, encoding);
}

}  // namespace quoin::inline workload
