// send_recv_chain: a message goes from rank 0 to 1 and on to the last, as activations go through
// the stages of a pipeline.

#include <fmt/format.h>

#include <set>

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

// Messages that pass every rank in one direction.
class Chain {
 public:
  Chain(Trial& trial, std::size_t bytes, bool forward)
      : communicator_(trial.communicator()),
        stream_(trial.stream()),
        step_(forward ? 1 : -1),
        data_(Pattern::Noise(forward ? 0 : trial.ranks() - 1)),
        messages_(trial.device(), Memory::kDevice, bytes) {
    (Has(-step_) ? Pattern::Poison() : data_).Fill(messages_.all(), stream_);
  }

  void PassOne() {
    const Bytes message = messages_.Next();
    if (Has(-step_)) communicator_.Receive(message, communicator_.rank() - step_, stream_);
    if (Has(step_)) communicator_.Send(message, communicator_.rank() + step_, stream_);
  }

  void Check() {
    messages_.Rewind();
    data_.Check(messages_.current(), stream_, "the message");
  }

 private:
  bool Has(int step) const {
    const int neighbour = communicator_.rank() + step;
    return neighbour >= 0 && neighbour < communicator_.size();
  }

  Communicator& communicator_;
  Stream& stream_;
  int step_;
  Pattern data_;
  Ring messages_;
};

void Count(Trial& trial, std::size_t bytes, const Measurement& time) {
  trial.Count("bytes", static_cast<double>(bytes));
  trial.Count("algbw_GBps", GigabytesPerSecond(bytes, time.seconds));
  trial.Count("busbw_GBps", GigabytesPerSecond(bytes, time.seconds));
}

// Clocks of different hosts cannot be compared, so this is half of the way there and back.
void Latency(std::size_t bytes, Trial& trial) {
  Chain there(trial, bytes, /*forward=*/true);
  Chain back(trial, bytes, /*forward=*/false);
  const auto round_trip = [&] {
    there.PassOne();
    back.PassOne();
  };
  const Measurement time = trial.Time({.operation = round_trip, .share = 0.5});
  Count(trial, bytes, time);
  trial.Count("hop_ms", time.seconds * 1e3 / (trial.ranks() - 1));
  there.Check();
  back.Check();
}

// The interval between messages that are sent back to back.
void Pipelined(std::size_t bytes, Trial& trial) {
  Chain chain(trial, bytes, /*forward=*/true);
  const auto pass = [&] { chain.PassOne(); };
  Count(trial, bytes, trial.Time({.mode = Mode::kPipelined, .operation = pass, .lead_in = true}));
  chain.Check();
}

std::set<std::size_t> ChainSizes(const Suite& suite) {
  const std::vector<std::size_t> sweep = suite.Sizes(8, 256 * kMiB);
  std::set<std::size_t> sizes(sweep.begin(), sweep.end());
  if (suite.options().sizes.empty()) {
    sizes.insert({sizeof(float) * 4 * 8192, sizeof(float) * 4 * 24576});  // Typical activations.
  }
  return sizes;
}

void AddChains(Suite& suite) {
  for (const auto& [name, body] :
       {std::pair("latency", &Latency), std::pair("pipelined", &Pipelined)}) {
    for (const std::size_t bytes : ChainSizes(suite)) {
      suite.Add(fmt::format("send_recv_chain/{}/bytes:{}", name, bytes),
                [run = body, bytes](Trial& trial) {
                  if (trial.ranks() < 2) throw Skip("a chain needs two ranks");
                  run(bytes, trial);
                });
    }
  }
}
RANKBENCH_FAMILY(AddChains);

}  // namespace
}  // namespace rankbench
