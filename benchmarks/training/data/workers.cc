#include "rankbench/benchmarks/training/data/workers.h"

#include <algorithm>
#include <cstring>

#include "rankbench/common/base/error.h"

namespace rankbench {

Workers::Workers(Decoder& decoder, const Pipeline& pipeline)
    : decoder_(decoder), image_bytes_(pipeline.image_bytes()) {
  if (pipeline.workers == 0) return;
  try {
    threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop, pinning_, 0); });
    for (int worker = 0; worker < pipeline.workers; ++worker) {
      threads_.emplace_back(
          [this, worker](const std::stop_token& stop) { Serve(stop, decoding_, worker); });
    }
  } catch (const std::system_error& error) {
    throw Skip(std::string("cannot start the workers (see ulimit -u): ") + error.what());
  }
}

void Workers::Submit(Job& job) {
  const Lock lock(mutex_);
  job.steps_left_ = job.pinned.empty() ? 0 : 1;
  // An empty job is one empty piece.
  std::size_t first = 0;
  do {
    const std::size_t count = std::min(decoder_.piece_size(), job.items.size() - first);
    decoding_.steps.push_back({&job, first, count});
    decoding_.filled.notify_one();
    ++job.steps_left_;
    first += count;
  } while (first < job.items.size());
}

bool Workers::IsDone(const Job& job) {
  const Lock lock(mutex_);
  return job.steps_left_ == 0;
}

void Workers::Wait(const Job& job) {
  Await([&] { return job.steps_left_ == 0; });
}

std::int64_t Workers::jobs_done() {
  const Lock lock(mutex_);
  return jobs_done_;
}

void Workers::WaitUntilDone(std::int64_t jobs) {
  Await([&] { return jobs_done_ >= jobs; });
}

void Workers::SkipUntilDone(std::int64_t jobs) {
  const auto skip = [&](bool skipping) {
    const Lock lock(mutex_);
    skipping_ = skipping;
  };
  skip(true);
  WaitUntilDone(jobs);
  skip(false);
}

template <typename Condition>
void Workers::Await(const Condition& condition) {
  Lock lock(mutex_);
  while (!failure_ && !condition()) {
    if (threads_.empty()) {
      RunNext(lock, pinning_.steps.empty() ? decoding_ : pinning_, 0);
    } else {
      job_done_.wait(lock);
    }
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Workers::Serve(const std::stop_token& stop, Queue& queue, std::size_t worker) {
  Lock lock(mutex_);
  try {
    if (&queue == &decoding_) decoder_.StartThread();
    while (queue.filled.wait(lock, stop, [&] { return !queue.steps.empty(); }) &&
           !stop.stop_requested()) {
      RunNext(lock, queue, worker);
    }
  } catch (...) {
    if (!lock) lock.lock();
    failure_ = std::current_exception();
    job_done_.notify_one();
  }
}

void Workers::RunNext(Lock& lock, Queue& queue, std::size_t worker) {
  const auto [job, first, count] = queue.steps.front();
  queue.steps.pop_front();
  if (!skipping_) {
    lock.unlock();
    if (&queue == &pinning_) {
      std::memcpy(job->pinned.data(), job->decoded.data(), count * image_bytes_);
    } else {
      decoder_.Decode(worker, std::span(job->items).subspan(first, count),
                      job->decoded.subspan(first * image_bytes_, count * image_bytes_));
    }
    lock.lock();
  }
  if (--job->steps_left_ == 0) {
    ++jobs_done_;
    job_done_.notify_one();
  } else if (job->steps_left_ == 1 && !job->pinned.empty()) {
    pinning_.steps.push_back({job, 0, job->items.size()});
    pinning_.filled.notify_one();
  }
}

}  // namespace rankbench
