#include "rankbench/benchmarks/traffic/trace/job_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <tuple>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench::traffic {
namespace {

// One collective of the job, and each member's record of it.
struct Meeting {
  const ProcessGroup* group = nullptr;
  std::size_t number = 0;                  // Among the calls of its group, or of its two ranks.
  std::map<int, const TracedCall*> calls;  // By rank.
  bool scheduled = false;
};

// Some backends of TorchComms record each rank as the root of a broadcast or a reduce.
bool NamesNoRoot(const Meeting& meeting) {
  return std::ranges::all_of(meeting.calls, [&](const auto& call) {
    const Transfer& transfer = call.second->transfer;
    return (transfer.kind == Kind::kBroadcast || transfer.kind == Kind::kReduce) &&
           meeting.group->ranks[transfer.from + transfer.to] == call.first;
  });
}

std::string CaveatOf(const RankTrace& trace) {
  const auto& [kernels, microseconds, all_microseconds, names] = trace.left_out;
  if (kernels == 0) return "";
  // Rounded down, since a part is never 100%.
  const double percent = microseconds > 0 ? std::floor(100 * microseconds / all_microseconds) : 0;
  return Printable(fmt::format(
      "the replay leaves out {} communication kernel{} of rank {}, with {:.0f} of the {:.0f} us "
      "({}%) of communication in its step, since the trace has no record of their sizes: {}",
      kernels, kernels == 1 ? "" : "s", trace.rank, microseconds, all_microseconds, percent,
      names));
}

// Sorts `traces` by rank.
void RequireOneForEachRank(std::vector<RankTrace>& traces) {
  std::ranges::stable_sort(traces, {}, &RankTrace::rank);
  std::vector<int> missing = AllRanks(traces.front().ranks);
  for (std::size_t i = 1; i < traces.size(); ++i) {
    const RankTrace& a = traces[i - 1];
    const RankTrace& b = traces[i];
    const auto refuse = [&](const std::string& what) {
      throw InputError(fmt::format("{} and {} {}", a.path, b.path, what));
    };
    if (a.ranks != b.ranks) refuse(fmt::format("are of jobs of {} and {} ranks", a.ranks, b.ranks));
    if (a.rank == b.rank) refuse(fmt::format("are both of rank {}; keep one", a.rank));
    if (a.step != b.step) refuse("have different steps; choose one with --trace_step");
  }
  std::erase_if(missing, [&](int rank) {
    return std::ranges::binary_search(traces, rank, {}, &RankTrace::rank);
  });
  if (missing.empty()) return;
  throw InputError(fmt::format("{} has no trace of {} beside it. Give all, or one for all",
                               traces.front().path, FormatRanks(missing)));
}

// Why other ranks' calls cannot be told from this one. Empty if they can.
std::string WhyParticular(const TracedCall& call) {
  if (call.transfer.kind == Kind::kSend) return "sends between single ranks";
  return call.sends.empty() ? "" : "an all-to-all with uneven splits";
}

// All-gathers and the like keep their total, as a sharded model does.
void Rescale(RankTrace& trace, int ranks) {
  for (TracedCall& call : trace.calls) {
    Transfer& transfer = call.transfer;
    std::string obstacle = WhyParticular(call);
    if (const auto& members = trace.groups[transfer.group].ranks;
        std::ssize(members) != trace.ranks) {
      obstacle = "a group of only " + FormatRanks(members);
    }
    if (std::max(transfer.from, transfer.to) >= ranks && obstacle.empty()) {
      obstacle = fmt::format("a collective whose root is rank {}", transfer.from + transfer.to);
    }
    if (!obstacle.empty()) {
      throw InputError(fmt::format("{}: it is of {} ranks, and cannot be rescaled to {}: it has {}",
                                   trace.path, trace.ranks, ranks, obstacle));
    }
    transfer.bytes = WholeBlocks(transfer.kind, transfer.type, transfer.bytes, ranks);
    call.kernel_seconds = 0;
  }
  for (ProcessGroup& group : trace.groups) group.ranks = AllRanks(ranks);
  trace.ranks = ranks;
}

// The group of `rank` in the dimension of a device mesh that `group` is in, if it is in one.
std::vector<int> GroupInMesh(const std::vector<int>& group, int rank, int ranks) {
  const int size = static_cast<int>(group.size());
  const int stride = size > 1 ? group[1] - group[0] : 1;
  if (ranks % (size * stride) != 0) return {};
  std::vector<int> members(size);
  for (int i = 0; i < size; ++i) members[i] = rank + (i - rank / stride % size) * stride;
  return members;
}

// The traces that all ranks would have if each did as this one does, in its own groups.
std::vector<RankTrace> StandForAll(const RankTrace& one) {
  const auto refuse = [&](const std::string& what) {
    throw InputError(fmt::format("{}: it has {}, so give a folder with the traces of all {} ranks",
                                 one.path, what, one.ranks));
  };
  for (const TracedCall& call : one.calls) {
    if (const std::string why = WhyParticular(call); !why.empty()) refuse(why);
  }
  for (const auto& [name, members] : one.groups) {
    if (GroupInMesh(members, members.front(), one.ranks) != members) {
      refuse(fmt::format("a group of {} that is no part of a mesh", FormatRanks(members)));
    }
  }
  std::vector<RankTrace> all(one.ranks, one);
  for (int rank = 0; rank < one.ranks; ++rank) {
    all[rank].rank = rank;
    for (auto& [name, members] : all[rank].groups) members = GroupInMesh(members, rank, one.ranks);
  }
  return all;
}

class Joiner {
 public:
  // `traces` are by rank. The nth call of a group on one rank belongs with the nth on the others.
  explicit Joiner(const std::vector<RankTrace>& traces) : traces_(traces), agendas_(traces.size()) {
    for (const RankTrace& trace : traces) {
      std::vector<const ProcessGroup*> groups;
      groups.reserve(trace.groups.size());
      for (const ProcessGroup& own : trace.groups) groups.push_back(&*groups_.insert(own).first);
      std::map<Series, std::size_t> counts;
      for (const TracedCall& call : trace.calls) {
        const Transfer& transfer = call.transfer;
        const ProcessGroup* group = groups[transfer.group];
        const Series series = transfer.kind == Kind::kSend
                                  ? Series(group, transfer.from, transfer.to)
                                  : Series(group, 0, 0);
        const std::size_t number = counts[series]++;
        Meeting& meeting =
            meetings_.try_emplace({series, number}, Meeting{group, number}).first->second;
        meeting.calls[trace.rank] = &call;
        agendas_[trace.rank].push_back(&meeting);
      }
    }
  }

  // A collective goes next once it is next for all of its members. Where none is, because ranks
  // started several at once as batch_isend_irecv does, the lowest rank's order holds.
  JobTrace Join() {
    job_.schedule = Schedule::OnAll(static_cast<int>(traces_.size()));
    for (bool force = false; std::ranges::any_of(agendas_, [](auto& a) { return !a.empty(); });) {
      const std::size_t before = job_.schedule.tasks.size();
      for (int rank = 0; rank < std::ssize(agendas_); ++rank) {
        if (agendas_[rank].empty()) continue;
        Meeting& next = *agendas_[rank].front();
        if (std::exchange(force, false) || (next.calls.begin()->first == rank && IsNext(next))) {
          Add(next);
        }
      }
      force = job_.schedule.tasks.size() == before;
    }
    const double first =
        std::ranges::min(job_.schedule.tasks, {}, &Task::start_seconds).start_seconds;
    for (Task& task : job_.schedule.tasks) task.start_seconds -= first;
    return std::move(job_);
  }

 private:
  // Calls that match in their order: a group's collectives, or its messages between two members.
  using Series = std::tuple<const ProcessGroup*, int, int>;

  bool IsNext(const Meeting& meeting) const {
    return std::ranges::all_of(
        meeting.calls, [&](const auto& call) { return agendas_[call.first].front() == &meeting; });
  }

  void Add(Meeting& meeting) {
    const TracedCall& first = *meeting.calls.begin()->second;
    Task task{.transfer = Agreed(meeting), .start_seconds = first.start_seconds};
    double kernel_seconds = first.kernel_seconds;
    meeting.scheduled = true;
    for (const auto& [rank, call] : meeting.calls) {
      task.start_seconds = std::max(task.start_seconds, call->start_seconds);
      kernel_seconds = std::min(kernel_seconds, call->kernel_seconds);
      std::deque<Meeting*>& agenda = agendas_[rank];
      while (!agenda.empty() && agenda.front()->scheduled) agenda.pop_front();
    }
    job_.schedule.Add(std::move(task));
    job_.kernel_seconds.push_back(kernel_seconds);
  }

  // What all members say of the collective, with its group among the schedule's.
  Transfer Agreed(const Meeting& meeting) {
    auto& groups = job_.schedule.groups;
    const auto& [first_rank, first] = *meeting.calls.begin();
    Transfer agreed = first->transfer;
    agreed.group = std::ranges::find(groups, meeting.group->ranks) - groups.begin();
    if (agreed.group == groups.size()) groups.push_back(meeting.group->ranks);

    const bool lacks_root = NamesNoRoot(meeting);
    const bool has_splits =
        std::ranges::any_of(meeting.calls, [](auto& call) { return !call.second->sends.empty(); });
    for (const int rank : job_.schedule.RanksOf(agreed)) {
      const auto call = meeting.calls.find(rank);
      if (call == meeting.calls.end()) Refuse(meeting, first_rank, TextOf(agreed), rank, "none");
      Transfer own = call->second->transfer;
      own.group = agreed.group;
      if (has_splits) own.bytes = agreed.bytes;
      if (lacks_root) own.from = own.to = 0;
      if (own != agreed) {
        Refuse(meeting, first_rank, TextOf(agreed), rank, TextOf(call->second->transfer));
      }
    }
    if (has_splits) SetSplits(agreed, meeting);
    return agreed;
  }

  void SetSplits(Transfer& transfer, const Meeting& meeting) const {
    const std::vector<int>& ranks = meeting.group->ranks;
    const auto of = [&](std::size_t member, std::vector<std::size_t> TracedCall::* splits) {
      const TracedCall& call = *meeting.calls.at(ranks[member]);
      return call.sends.empty() ? std::vector(ranks.size(), call.transfer.bytes / ranks.size())
                                : call.*splits;
    };
    transfer.kind = Kind::kAllToAllV;
    transfer.bytes = 0;
    for (std::size_t from = 0; from < ranks.size(); ++from) {
      const auto& sent = transfer.splits.emplace_back(of(from, &TracedCall::sends));
      transfer.bytes = std::max(transfer.bytes, std::reduce(sent.begin(), sent.end()));
    }
    for (std::size_t to = 0; to < ranks.size(); ++to) {
      const std::vector<std::size_t> received = of(to, &TracedCall::receives);
      for (std::size_t from = 0; from < ranks.size(); ++from) {
        const std::size_t sent = transfer.splits[from][to];
        if (sent == received[from]) continue;
        Refuse(meeting, ranks[from], fmt::format("{} B for rank {}", sent, ranks[to]), ranks[to],
               fmt::format("{} B from rank {}", received[from], ranks[from]));
      }
    }
  }

  [[noreturn]] void Refuse(const Meeting& meeting, int rank, const std::string& has, int other,
                           const std::string& other_has) const {
    throw InputError(fmt::format("the ranks disagree on call {} of {}: {} has {}, and {} has {}",
                                 meeting.number + 1, FormatRanks(meeting.group->ranks),
                                 traces_[rank].path, has, traces_[other].path, other_has));
  }

  const std::vector<RankTrace>& traces_;
  std::set<ProcessGroup> groups_;
  std::map<std::pair<Series, std::size_t>, Meeting> meetings_;
  std::vector<std::deque<Meeting*>> agendas_;  // What each rank has yet to call, in its order.
  JobTrace job_;
};

}  // namespace

JobTrace JoinTraces(std::vector<RankTrace> traces, int ranks) {
  const RankTrace& any = traces.front();
  std::string origin = any.step < 0 ? "the whole trace" : fmt::format("step {}", any.step);
  JobTrace job;
  if (traces.size() > 1) {
    RequireOneForEachRank(traces);
    job = Joiner(traces).Join();
  } else if (any.ranks > 1) {
    origin += fmt::format(" of rank {}, which stands for all", any.rank);
  }
  const bool rescaled = any.ranks != ranks;
  if (rescaled) {
    origin += fmt::format("; rescaled from {} ranks, each collective keeping its total", any.ranks);
    for (RankTrace& trace : traces) Rescale(trace, ranks);
  }
  if (rescaled || traces.size() == 1) job = Joiner(StandForAll(any)).Join();
  const RankTrace& worst = *std::ranges::max_element(traces, {}, [](const RankTrace& trace) {
    return std::pair(trace.left_out.microseconds, trace.left_out.kernels);
  });
  job.left_out = worst.left_out;
  job.caveat = CaveatOf(worst);
  job.origin = job.caveat.empty() ? origin : "a part of " + origin;
  return job;
}

}  // namespace rankbench::traffic
