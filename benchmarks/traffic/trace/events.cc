#include "rankbench/benchmarks/traffic/trace/events.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <istream>
#include <memory>
#include <optional>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"

namespace rankbench::traffic {
namespace {

constexpr auto kWantedArguments = std::to_array<std::string_view>(
    {"Collective name", "dtype", "In msg nelems", "Out msg nelems", "In split size",
     "Out split size", "Group size", "Process Group Name", "Process Group Ranks", "Rank",
     "Src Rank", "Dst Rank"});

// zlib passes a file that is not gzipped through as it is.
class GzipBuffer final : public std::streambuf {
 public:
  GzipBuffer(const std::string& path, const std::function<void()>& progress)
      : file_(gzopen(path.c_str(), "rb"), gzclose), progress_(progress) {
    if (!file_) throw InputError(std::strerror(errno));
  }

  bool at_end() const { return at_end_; }

 private:
  int_type underflow() override {
    progress_();
    const int length = gzread(file_.get(), text_.data(), text_.size());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw InputError(std::strerror(errno));
    if (status == Z_BUF_ERROR) throw InputError("it is cut short");
    if (status != Z_OK) throw InputError("its gzip data is damaged");
    at_end_ = length == 0;
    setg(text_.data(), text_.data(), text_.data() + length);
    return at_end_ ? traits_type::eof() : traits_type::to_int_type(text_.front());
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  const std::function<void()>& progress_;
  std::vector<char> text_ = std::vector<char>(kMiB);
  bool at_end_ = false;
};

// nlohmann-json calls it for each token. It keeps the path to the token and one event, no more.
// The depths are those of {"traceEvents": [{"name": ..., "args": {"dtype": ...}}]} and of
// {"distributedInfo": {"rank": ..., "pg_config": [{"pg_name": ..., "ranks": [...]}]}}.
class EventCollector final : public nlohmann::json::json_sax_t {
 public:
  EventCollector(TraceEvents& events, const GzipBuffer& file) : events_(events), file_(file) {}

  bool has_events() const { return has_events_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(std::int64_t value) override { return Number(value); }
  bool number_unsigned(std::uint64_t value) override { return Number(value); }
  bool number_float(double value, const std::string& /*text*/) override { return Number(value); }

  bool string(std::string& value) override {
    if (std::string* field = Field()) Append(*field, value);
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ < keys_.size()) keys_[depth_].swap(name);
    if (depth_ == 1) {
      in_events_ = keys_[1] == "traceEvents";
      has_events_ |= in_events_;
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return Descend(); }
  bool start_array(std::size_t /*size*/) override { return Descend(); }

  bool end_object() override {
    if (in_events_ && depth_ == 3) EndEvent();
    if (!in_events_ && depth_ == 4 && !group_name_.empty()) {
      events_.groups[std::exchange(group_name_, "")] = std::exchange(group_ranks_, "");
    }
    return end_array();
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    if (!file_.at_end()) throw InputError(fmt::format("it is not JSON, at byte {}", position));
    throw InputError(position > 1 ? "it is cut short" : "it is empty");
  }

 private:
  static void Append(std::string& field, std::string_view value) {
    if (!field.empty()) field += ',';
    field += value;
  }

  bool Descend() {
    if (++depth_ < keys_.size()) keys_[depth_].clear();
    return true;
  }

  bool KeyIs(std::size_t depth, std::string_view name) const { return keys_[depth] == name; }

  // Where the text of the present value is kept, if it is.
  std::string* Field() {
    if (in_events_) {
      if (depth_ == 3) return KeyIs(3, "name") ? &name_ : KeyIs(3, "cat") ? &category_ : nullptr;
      const bool wanted =
          depth_ >= 4 && KeyIs(3, "args") && std::ranges::count(kWantedArguments, keys_[4]) > 0;
      return wanted ? &arguments_[keys_[4]] : nullptr;
    }
    if (!KeyIs(1, "distributedInfo")) return nullptr;
    if (depth_ == 2) return &events_.job[keys_[2]];
    if (depth_ < 4 || !KeyIs(2, "pg_config")) return nullptr;
    return KeyIs(4, "pg_name") ? &group_name_ : KeyIs(4, "ranks") ? &group_ranks_ : nullptr;
  }

  template <typename T>
  bool Number(T value) {
    if (in_events_ && depth_ == 3) {
      if (KeyIs(3, "ts")) start_us_ = static_cast<double>(value);
      if (KeyIs(3, "dur")) duration_us_ = static_cast<double>(value);
    } else if (in_events_ && depth_ == 4 && KeyIs(4, "External id")) {
      // A tool that has rewritten the trace may have made 12.0 of 12.
      if (std::abs(static_cast<double>(value)) < 0x1p63) {
        external_id_ = static_cast<std::int64_t>(value);
      }
    } else if (std::string* field = Field()) {
      Append(*field, fmt::to_string(value));
    }
    return true;
  }

  Span SpanOfEvent() const {
    if (start_us_ && duration_us_) return {*start_us_, *duration_us_};
    throw InputError(fmt::format("an event '{}' has no number for ts or dur", name_));
  }

  void EndEvent() {
    constexpr std::string_view kStep = "ProfilerStep#";
    const Arguments* arguments = nullptr;
    if (arguments_.contains("Collective name")) {
      arguments = &*events_.distinct.insert(arguments_).first;
    }
    const bool of_nccl = name_.starts_with("nccl") || name_.starts_with("rccl");
    events_.communicates |= of_nccl || name_.starts_with("c10d::") || name_ == "record_param_comms";
    if (category_ == "kernel" && (of_nccl || arguments != nullptr)) {
      events_.kernels.push_back({SpanOfEvent(), external_id_, arguments});
    } else if (category_ == "cpu_op" && arguments != nullptr) {
      events_.operators.push_back({SpanOfEvent(), external_id_, arguments});
    } else if (name_.starts_with(kStep) && category_ != "gpu_user_annotation") {
      if (const auto step = ParseNumber<int>(name_.substr(kStep.size()))) {
        events_.steps[*step] = SpanOfEvent();
      }
    }
    name_.clear();
    category_.clear();
    start_us_ = duration_us_ = std::nullopt;
    external_id_ = 0;
    arguments_.clear();
  }

  TraceEvents& events_;
  const GzipBuffer& file_;
  std::size_t depth_ = 0;
  std::array<std::string, 5> keys_;  // By depth. Nothing deeper matters.
  bool in_events_ = false;
  bool has_events_ = false;

  std::string name_;
  std::string category_;
  std::optional<double> start_us_;
  std::optional<double> duration_us_;
  std::int64_t external_id_ = 0;
  Arguments arguments_;

  std::string group_name_;
  std::string group_ranks_;
};

}  // namespace

TraceEvents ReadTraceEvents(const std::string& path, const std::function<void()>& progress) {
  TraceEvents events;
  GzipBuffer file(path, progress);
  std::istream stream(&file);
  EventCollector collector(events, file);
  nlohmann::json::sax_parse(stream, &collector);
  if (!collector.has_events()) throw InputError("it is no profiler trace: it has no traceEvents");
  return events;
}

}  // namespace rankbench::traffic
