#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/nccl_output.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Reads a log with what any version of nccl-tests or rccl-tests prints, and keeps none of its
// lines. CI, pdsh and kubectl put words of their own before each line. Where those end in "host:",
// each host's lines are a job of their own.
class NcclLog {
 public:
  void Read(std::string line, std::size_t number);

  // Empty if it was no such log. Throws InputError.
  std::optional<Launch> Finish(const ReadOptions& options);

 private:
  void ReadLibraryMessage(std::string_view message);
  void SelectJob(std::string_view host, bool may_be_new);

  std::vector<NcclOutput> jobs_ = std::vector<NcclOutput>(1);
  std::map<std::string, std::size_t, std::less<>> job_of_host_;
  std::size_t job_ = 0;           // To which the latest line belonged.
  std::size_t prefix_words_ = 0;  // Before the latest line that was surely one of nccl-tests.
  Context library_;
};

}  // namespace rankbench::compare
