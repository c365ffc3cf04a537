#include "rankbench/tools/compare/model/parallel.h"

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace rankbench::compare {

void ForEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  constexpr unsigned kMaxThreads = 8;  // Each may hold a whole file in memory.
  boost::asio::thread_pool pool(std::clamp(std::thread::hardware_concurrency(), 1U, kMaxThreads));
  std::vector<std::future<void>> results;
  results.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    results.push_back(
        boost::asio::post(pool, std::packaged_task<void()>([&work, index] { work(index); })));
  }
  pool.join();
  for (std::future<void>& result : results) result.get();
}

}  // namespace rankbench::compare
