// Shared memory for any group of a job's ranks.
//
// Each allocation is a memfd that the group's first member creates and the others open through
// /proc. It has no name in any file system, so the kernel frees it with its last mapping, however
// the processes end.
//
// In another PID namespace the same path leads to another process's file. The memfd's name
// therefore holds a random token, which a member checks before it opens the file.
#pragma once

#include <string_view>
#include <vector>

#include <sys/types.h>

#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/native/job.hpp"
#include "shmsim/native/waiter.hpp"

namespace shmsim::native {

class SharedMemory {
 public:
  /// Collective over the job. `waiter` must outlive this object.
  SharedMemory(const Job& job, Waiter& waiter);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  /// Collective over the group. On return every page exists and is mapped, so no later access
  /// faults. Free the memory with `unmap`. Throws NoSharedMemory.
  Bytes allocate(const Group& group, std::size_t bytes, Home home, std::string_view label);

 private:
  struct Mailbox;
  /// An allreduce that returns the greatest of the members' values.
  using Maximum = std::function<std::int64_t(std::int64_t)>;

  Bytes allocate(const Group& group, std::size_t bytes, Home home, std::string_view label,
                 const Maximum& maximum) const;
  std::int64_t maximum_by_mail(const Group& group, std::int64_t own);
  Mailbox& mailbox(int rank) const;

  int rank_;
  Waiter& waiter_;
  std::vector<pid_t> processes_;
  Bytes mailboxes_;
};

}  // namespace shmsim::native
