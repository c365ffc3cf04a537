#include "rankbench/tools/compare/gate/context.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {
namespace {

constexpr auto kAlwaysDiffer = std::to_array<std::string_view>(
    {"date", "load_avg", "mhz_per_cpu", "rankbench_complete", kPairIdKey, kPairOrderKey});
constexpr auto kMachineNames = std::to_array<std::string_view>(
    {"host_name", "host_names", "gpu_uuids", "gpu_indices", "gpu_pci_addresses"});
constexpr auto kMachineKinds =
    std::to_array<std::string_view>({"cpu_model", "gpu_name", "num_cpus"});

// Keys that start with these come first, in this order.
constexpr auto kLikelyCauses = std::to_array<std::string_view>(
    {"backend", "driver_version", "libcuda_version", "libcuda_path", "cuda_", "nccl_", "env.",
     "torch_version", "cudnn_", "cublas_", "mpi_", "pcie_", "gpu_", "cpu_", "numa_", "kernel"});

std::ptrdiff_t Rank(const ContextChange& change) {
  if (NamesMachine(change.key)) return std::ssize(kLikelyCauses) + 1;
  return std::ranges::find_if(
             kLikelyCauses, [&](std::string_view start) { return change.key.starts_with(start); }) -
         kLikelyCauses.begin();
}

std::optional<std::string> Find(const Context& context, std::string_view key) {
  const auto entry = context.find(key);
  return entry == context.end() ? std::nullopt : std::optional(entry->second);
}

// Empty where the version is not known, as in builds that call themselves v0.0.0.
std::optional<bool> DividesByThreads(const Launch& launch) {
  const auto stated = Find(launch.context, "library_version");
  if (!stated) return true;  // The key came with 1.8.4.
  const std::string_view version =
      std::string_view(*stated).substr(stated->starts_with('v') ? 1 : 0);
  if (version.empty() || !IsDigit(version.front()) || version.front() == '0') return std::nullopt;
  return NaturalLess(version, "1.9");
}

// The bandwidths were reckoned from the slowest rank's time, so they move with it.
void UseRankMean(Row& row) {
  const double mean = row.Counter(kRankMeanMs).value_or(0) / 1e3;
  if (!(mean > 0)) return;
  for (const CounterInfo& rate : {AlgorithmBandwidth(), BusBandwidth()}) {
    if (row.counters.contains(rate.name)) row.counters[rate.name] *= row.seconds / mean;
  }
  row.seconds = mean;
  row.usual_seconds = row.mean_seconds = kAbsent;
}

}  // namespace

std::string ContextChange::Describe() const {
  const auto shown = [](const std::optional<std::string>& value, std::size_t from) {
    if (!value) return std::string("(unset)");
    return value->empty()
               ? "(empty)"
               : (from > 0 ? "..." : "") + Excerpt(std::string_view(*value).substr(from), 100);
  };
  // Of long values, such as a topology, the part that differs is shown.
  std::size_t from = 0;
  if (baseline && contender) {
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(*baseline, *contender).in1 -
                                               baseline->begin());
    if (same > 80) from = baseline->find_last_of(" \n\t/,", same - 30) + 1;
  }
  return Format("{} {} -> {}", key, shown(baseline, from), shown(contender, from));
}

bool IsFromNcclTests(const Launch& launch) {
  return ValueOf(launch.context, kSourceKey) == kNcclTests;
}

std::string MethodOf(const Launch& launch) {
  if (const auto method = Find(launch.context, kMethodKey)) return *method;
  // Release 0.1.0 had one method, and did not record it.
  const bool is_ours = launch.context.contains("rankbench_version") && !IsFromNcclTests(launch);
  return is_ours ? "repetitions" : "";
}

std::string DriverOf(const Context& context) {
  std::string driver = ValueOf(context, "driver_version");
  const std::string libcuda = ValueOf(context, "libcuda_version");
  if (libcuda.empty() || libcuda == driver) return driver;
  return driver.empty() ? libcuda : Format("{} over {}", libcuda, driver);
}

bool NamesDriver(std::string_view key) {
  return key == "driver_version" || key == "libcuda_version";
}

std::string HostOf(const Launch& launch) {
  return Find(launch.context, "host_names").value_or(ValueOf(launch.context, "host_name"));
}

std::vector<std::string> HostsOf(const Launch& run) {
  const std::string names =
      ValueOf(run.context, run.context.contains("host_names") ? "host_names" : "host_name");
  std::vector<std::string> hosts;
  for (const std::string_view name : Split(names, ',')) {
    if (!Trim(name).empty()) hosts.emplace_back(Trim(name));
  }
  return hosts;
}

std::string KindOf(const Launch& launch, const std::vector<std::string>& keys,
                   const std::string& by) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& key, std::string_view prefix) {
    const std::string value =
        key == "driver_version" ? DriverOf(launch.context) : ValueOf(launch.context, key);
    if (!value.empty() && key != by) parts.push_back(Format("{}{}", prefix, value));
  };
  for (const std::string& key : keys) add(key, key + ' ');
  if (keys.empty()) {
    Context context = launch.context;
    context.erase(by);
    if (const std::string hardware = DescribeHardware(context); !hardware.empty()) {
      parts.push_back(hardware);
    }
    add("cpu_model", "");
    // Google Benchmark records no CPU model, but cache sizes tell most CPUs apart. They do not
    // split a table whose purpose is to set machines side by side.
    const bool by_machine = NamesMachine(by) || by == "num_cpus";
    if (ValueOf(launch.context, "cpu_model").empty() && !by_machine) add("caches", "caches ");
    const bool by_shape = by == "ranks" || by == "hosts" || by == "layout";
    const bool has_layout = launch.context.contains("layout");
    if (!by_shape) add(has_layout ? "layout" : "ranks", has_layout ? "layout " : "ranks ");
    if (!by_shape && !has_layout) add("hosts", "hosts ");
  }
  return Join(parts, ", ");
}

bool IsSetting(std::string_view key) {
  // A scheduler hands out other GPUs and CPUs each time, and throttling is a finding.
  const bool varies = NamesMachine(key) || key.ends_with("_binding") ||
                      key.ends_with("_VISIBLE_DEVICES") || key == "gpu_throttle_reasons";
  return !varies && std::ranges::any_of(kLikelyCauses, [&](std::string_view start) {
    return key.starts_with(start);
  });
}

Context MergeContexts(const Launches& launches) {
  std::map<std::string_view, std::set<std::string_view>> values;
  for (const Launch* launch : launches) {
    for (const auto& [key, value] : launch->context) values[key].insert(value);
  }
  Context merged;
  for (const auto& [key, distinct] : values) {
    merged.emplace(key, Join(std::vector<std::string>(distinct.begin(), distinct.end()), " | "));
  }
  return merged;
}

std::vector<ContextChange> DiffContexts(const Context& baseline, const Context& contender) {
  // What only one of two programs records has not changed.
  const bool same_program = ValueOf(baseline, kSourceKey) == ValueOf(contender, kSourceKey);
  Context both = baseline;
  both.insert(contender.begin(), contender.end());
  std::vector<ContextChange> changes;
  for (const auto& [key, value] : both) {
    ContextChange change{key, Find(baseline, key), Find(contender, key)};
    if (change.baseline == change.contender || std::ranges::count(kAlwaysDiffer, key) > 0) continue;
    if (same_program || key == kSourceKey || (change.baseline && change.contender)) {
      changes.push_back(std::move(change));
    }
  }
  std::ranges::stable_sort(changes, {}, Rank);
  return changes;
}

bool NamesMachine(std::string_view key) { return std::ranges::count(kMachineNames, key) > 0; }

std::optional<std::string> FindMismatch(const Launches& launches) {
  for (const std::string_view key : {"backend", "gpu_shared", "gpu_shared_as", "layout", "hosts"}) {
    const Launch* first = nullptr;
    for (const Launch* launch : launches) {
      if (!launch->context.contains(key)) continue;
      if (first == nullptr) first = launch;
      const std::string expected = ValueOf(first->context, key);
      const std::string found = ValueOf(launch->context, key);
      if (found != expected) {
        return Format("{} is {} in {} and {} in {}", key, Excerpt(expected), first->path,
                      Excerpt(found), launch->path);
      }
    }
  }
  return std::nullopt;
}

Warnings FindCaveats(const Launches& baseline, const Launches& contender) {
  Warnings caveats;
  std::vector<std::string> differences;
  for (const ContextChange& change :
       DiffContexts(MergeContexts(baseline), MergeContexts(contender))) {
    const bool of_machine =
        NamesMachine(change.key) || std::ranges::count(kMachineKinds, change.key) > 0;
    if (of_machine && change.baseline && change.contender) differences.push_back(change.key);
  }
  if (!differences.empty()) {
    caveats.push_back(
        Format("the sides ran on different machines ({}), which can differ by more than any change "
               "in software",
               Join(differences, ", ")));
  }
  const std::string before = MethodOf(*baseline.front());
  const std::string after = MethodOf(*contender.front());
  if (before != after && !before.empty() && !after.empty()) {
    caveats.push_back(
        Format("the method of measuring differs ({} in the baseline, {} in the contender), which "
               "can itself change times. Record the baseline again when you can",
               Excerpt(before), Excerpt(after)));
  }
  std::set<bool> conventions;
  for (const Launches* side : {&baseline, &contender}) {
    for (const Launch* launch : *side) {
      if (const auto divides = DividesByThreads(*launch); divides && launch->threaded) {
        conventions.insert(*divides);
      }
    }
  }
  if (conventions.size() > 1) {
    caveats.emplace_back(
        "the sides straddle Google Benchmark 1.9.0, which stopped dividing threaded times by the "
        "number of threads");
  }
  return caveats;
}

bool UseRankMeansIfMixed(std::initializer_list<std::vector<Launch>*> groups) {
  std::set<bool> sources;
  for (const auto* group : groups) {
    for (const Launch& launch : *group) sources.insert(IsFromNcclTests(launch));
  }
  if (sources.size() < 2) return false;
  for (auto* group : groups) {
    for (Launch& launch : *group) {
      for (Row& result : launch.rows) {
        UseRankMean(result);
      }
    }
  }
  return true;
}

}  // namespace rankbench::compare
