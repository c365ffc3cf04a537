#include "rankbench/benchmarks/traffic/trace/events.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/json_mender.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"

namespace rankbench::traffic {
namespace {

using TraceJson = nlohmann::json;

// These bound the memory, whatever the file's size. A real event has a few hundred bytes, and a
// trace of a gigabyte about ten thousand events of communication.
constexpr std::size_t kLongestEventBytes = 16 * kMiB;
constexpr std::size_t kMostKeptEvents = 1'000'000;
constexpr std::size_t kMostKeptBytes = 256 * kMiB;

constexpr auto kWantedArguments = std::to_array<const char*>(
    {"Collective name", "dtype", "In msg nelems", "Out msg nelems", "In split size",
     "Out split size", "Group size", "Process Group Name", "Process Group Ranks", "Rank",
     "Src Rank", "Dst Rank"});

bool HoldsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return Contains(text, part); });
}

// The profiler's name for a copy from one GPU to another. It counts as a kernel.
constexpr std::string_view kPeerCopy = "Memcpy PtoP";

// A kernel's name without its type and its arguments.
std::string FunctionOf(std::string_view name) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
  while (name.find(kUnnamed) != std::string_view::npos &&
         name.find(kUnnamed) == name.find_first_of("<(")) {
    name.remove_prefix(name.find(kUnnamed) + kUnnamed.size());
  }
  return std::string(name.substr(0, name.find_first_of("<(")));
}

bool IsOfNccl(std::string_view name) {
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("msccl");
}

// Nothing but its name tells that a kernel communicates. These are those of PyTorch's symmetric
// memory, of vLLM, SGLang, FlashInfer, TensorRT-LLM and AITER, and of DeepEP, NVSHMEM and
// Transformer Engine.
bool Communicates(std::string function) {
  if (function == kPeerCopy) return true;
  // Inductor names a kernel that only computes after the operators beside it.
  if (function.starts_with("triton_") && HoldsAny(function, {"_fused_"})) return false;
  std::erase(function, '_');
  function = InLowerCase(function);
  if (function.starts_with("deepep::layout")) return false;  // It counts tokens.
  // "small_reduce" holds "allreduce", and so does a reduction among the threads of a block.
  return HoldsAny(function, {"allreduce", "allgather", "reducescatter", "alltoall",
                             "crossdevicereduce", "quickreduce", "multimem", "symmetricmemory",
                             "symmmem", "deepep::", "hybridep::dispatch", "hybridep::combine",
                             "nvshmem", "userbuffers", "nccl"}) &&
         !HoldsAny(function, {"smallreduce", "blockallreduce", "warpallreduce"});
}

const TraceJson& MemberOf(const TraceJson& object, const char* key) {
  static const TraceJson null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

// A list reads "[0,1]", as the profiler writes one in a string.
std::string AsText(const TraceJson& value) {
  if (value.is_string()) return value.get<std::string>();
  // A tool that has rewritten the trace may have made 12.0 of 12.
  if (value.is_number_float()) return fmt::to_string(value.get<double>());
  return value.is_null() ? "" : value.dump();
}

std::int64_t IdOf(const TraceJson& value) {
  const bool fits = value.is_number() && std::abs(value.get<double>()) < 0x1p63;
  return fits ? value.get<std::int64_t>() : 0;
}

TraceJson ParseMended(std::string_view json) {
  return TraceJson::parse(ValidUtf8(std::string(json)));
}

Span SpanOf(const TraceJson& event) {
  const TraceJson& start = MemberOf(event, "ts");
  const TraceJson& duration = MemberOf(event, "dur");
  if (start.is_number() && duration.is_number()) return {start, duration};
  throw InputError(fmt::format("an event '{}' has no number for ts or dur",
                               Excerpt(AsText(MemberOf(event, "name")))));
}

// zlib passes a file that is not gzipped through as it is.
class GzipFile {
 public:
  explicit GzipFile(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw InputError(std::strerror(errno));
  }

  // Empty at the end.
  std::string_view NextPiece() {
    const int length = gzread(file_.get(), piece_.data(), piece_.size());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw InputError(std::strerror(errno));
    if (status == Z_BUF_ERROR) throw InputError("it is cut short");
    if (status != Z_OK) throw InputError("its gzip data is damaged");
    return {piece_.data(), static_cast<std::size_t>(length)};
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> piece_ = std::vector<char>(256 * kKiB);
};

class EventCollector {
 public:
  explicit EventCollector(TraceEvents& events) : events_(events) {}

  bool has_trace() const { return has_trace_; }

  // Few events are worth parsing.
  void AddEvent(std::string_view json) {
    if (!events_.communicates) {
      events_.communicates = HoldsAny(json, {R"("name":"c10d::)", R"("name":"nccl)",
                                             R"("name":"rccl)", R"("name":"record_param_comms")"});
    }
    if (!MayMatter(json)) return;
    constexpr std::string_view kStep = "ProfilerStep#";
    const TraceJson event = ParseMended(json);
    const std::string name = AsText(MemberOf(event, "name"));
    const std::string category = AsText(MemberOf(event, "cat"));
    if (category == "kernel") {
      AddKernel(event, FunctionOf(name));
    } else if (category == "gpu_memcpy" && name.starts_with(kPeerCopy)) {
      AddKernel(event, std::string(kPeerCopy));
    } else if (name.starts_with(kStep) && category != "gpu_user_annotation") {
      if (const auto step = ParseNumber<int>(name.substr(kStep.size()))) {
        events_.steps[*step] = SpanOf(event);
      }
    } else if (const Arguments* arguments = category == "cpu_op" ? ArgumentsOf(event) : nullptr) {
      events_.operators.push_back({SpanOf(event), ExternalIdOf(event), arguments});
    }
    if (events_.steps.size() + events_.operators.size() + events_.kernels.size() >
        kMostKeptEvents) {
      throw InputError(fmt::format(
          "it has more than the limit of {} events of communication. Record fewer steps",
          kMostKeptEvents));
    }
  }

  // The trace without its events.
  void AddRest(std::string_view json) {
    const TraceJson rest = ParseMended(json);
    if (!MemberOf(rest, "traceEvents").is_array()) return;
    if (std::exchange(has_trace_, true)) throw InputError("it holds more than one trace");
    const TraceJson& job = MemberOf(rest, "distributedInfo");
    for (const char* key : {"rank", "world_size"}) {
      if (job.contains(key)) events_.job[key] = AsText(job[key]);
    }
    for (const TraceJson& group : MemberOf(job, "pg_config")) {
      events_.groups[AsText(MemberOf(group, "pg_name"))] = AsText(MemberOf(group, "ranks"));
    }
  }

  // Whether the text may hold an event that a replay needs.
  static bool MayMatter(std::string_view text) {
    return HoldsAny(text, {R"(Collective name")", "ProfilerStep#", R"(cat":"kernel")",
                           R"(cat": "kernel")", kPeerCopy});
  }

 private:
  static std::int64_t ExternalIdOf(const TraceJson& event) {
    return IdOf(MemberOf(MemberOf(event, "args"), "External id"));
  }

  void AddKernel(const TraceJson& event, const std::string& function) {
    const Arguments* arguments = ArgumentsOf(event);
    if (arguments == nullptr && !IsOfNccl(function) && !Communicates(function)) return;
    const auto [name, is_new] = events_.kernel_names.insert(Excerpt(function));
    if (is_new) CountKept(*name);
    const bool in_graph = IdOf(MemberOf(MemberOf(event, "args"), "graph id")) != 0;
    events_.kernels.push_back(
        {{SpanOf(event), ExternalIdOf(event), arguments}, &*name, IsOfNccl(function) && !in_graph});
  }

  // Null unless the event is a collective's.
  const Arguments* ArgumentsOf(const TraceJson& event) {
    const TraceJson& all = MemberOf(event, "args");
    if (!all.contains("Collective name")) return nullptr;
    const std::string name = AsText(all["Collective name"]);
    if (name == "wait" || name == "init" || name == "reconfigure") return nullptr;
    Arguments wanted;
    for (const char* key : kWantedArguments) {
      if (all.contains(key)) wanted[key] = AsText(all[key]);
    }
    const auto [kept, is_new] = events_.distinct.insert(std::move(wanted));
    if (is_new) {
      for (const auto& [key, text] : *kept) CountKept(text);
    }
    return &*kept;
  }

  void CountKept(const std::string& text) {
    constexpr std::size_t kNodeBytes = 128;
    kept_bytes_ += kNodeBytes + text.size();
    if (kept_bytes_ <= kMostKeptBytes) return;
    throw InputError(
        fmt::format("its distinct collectives take more than the limit of {}. Record fewer steps",
                    FormatBytes(kMostKeptBytes)));
  }

  TraceEvents& events_;
  std::size_t kept_bytes_ = 0;
  bool has_trace_ = false;
};

}  // namespace

TraceEvents ReadTraceEvents(const std::string& path, const std::function<void()>& progress) {
  TraceEvents events;
  EventCollector collector(events);
  // The profiler's own damage is in names that a replay does not use. Zeros are what a file system
  // leaves of data that it has lost.
  const auto check_loss = [&](std::string_view text) {
    const bool has_zeros = text.find('\0') != std::string_view::npos;
    if (!has_zeros && !EventCollector::MayMatter(text)) return;
    throw InputError(fmt::format("it is cut short or damaged near '{}'", Excerpt(Trim(text), 80)));
  };
  JsonMender mender({.rows_key = R"("traceEvents")",
                     .take_row = [&](std::string_view json) { collector.AddEvent(json); },
                     .take_document = [&](std::string_view json) { collector.AddRest(json); },
                     .note_loss = check_loss,
                     .may_lack_values = true,
                     .most_held_bytes = kLongestEventBytes});
  GzipFile file(path);
  bool is_empty = true;
  mender.Read([&] {
    progress();
    const std::string_view piece = file.NextPiece();
    if (!is_empty || Trim(piece).empty()) return piece;
    is_empty = false;
    if (!Trim(piece).starts_with('{') && !piece.starts_with("\xef\xbb\xbf")) {
      throw InputError("it is no profiler trace: it is not a JSON object in UTF-8");
    }
    return piece;
  });
  if (is_empty) throw InputError("it is empty");
  if (mender.is_cut_short()) throw InputError("it is cut short or damaged before its end");
  if (!collector.has_trace()) throw InputError("it is no profiler trace: it has no traceEvents");
  const auto start_of = [](const TraceEvents::Call& call) { return call.span.start_us; };
  std::ranges::stable_sort(events.operators, {}, start_of);
  std::ranges::stable_sort(events.kernels, {}, start_of);
  return events;
}

}  // namespace rankbench::traffic
