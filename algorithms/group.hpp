// An ordered set of a job's ranks.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace shmsim {

class Group {
 public:
  /// Two groups that have a rank in common never have the same `context`.
  Group(std::vector<int> job_ranks, std::uint32_t context)
      : job_ranks_(std::make_shared<const std::vector<int>>(std::move(job_ranks))),
        size_(static_cast<int>(job_ranks_->size())),
        context_(context) {}

  static Group whole_job(int size) { return Group(size); }

  int size() const { return size_; }
  std::uint32_t context() const { return context_; }

  int job_rank(int member) const { return job_ranks_ ? (*job_ranks_)[member] : member; }

  /// The position of a rank in the group, or -1.
  int member(int job_rank) const {
    if (!job_ranks_) return job_rank;
    for (int position = 0; position < size_; ++position) {
      if ((*job_ranks_)[position] == job_rank) return position;
    }
    return -1;
  }

 private:
  explicit Group(int size) : size_(size) {}

  std::shared_ptr<const std::vector<int>> job_ranks_;  // The whole job needs no list.
  int size_;
  std::uint32_t context_ = 0;
};

}  // namespace shmsim
