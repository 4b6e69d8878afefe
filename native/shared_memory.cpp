#include "shmsim/native/shared_memory.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

/// Creates a memfd that only this user can open. On failure, returns an empty descriptor and sets
/// `errno`.
Descriptor create_private(const std::string& name) {
  Descriptor file(memfd_create(name.c_str(), MFD_CLOEXEC));
  // A memfd has mode 777 by default, which leaves only the rules of /proc to keep other users out.
  if (file) fchmod(file.number(), S_IRUSR | S_IWUSR);
  return file;
}

/// Opens descriptor `number` of another process, which must be the memfd called `name`. On failure,
/// returns an empty descriptor and sets `errno`. The error is ESRCH if it is some other file.
Descriptor open_memfd(pid_t process, int number, std::string_view name) {
  // O_PATH refers to the file without opening it, so it has no side effect on a device or a lock.
  const Descriptor held(
      open(fmt::format("/proc/{}/fd/{}", process, number).c_str(), O_PATH | O_CLOEXEC));
  if (!held && errno != ENOENT) return Descriptor();
  const std::string path = fmt::format("/proc/self/fd/{}", held.number());
  std::error_code absent;
  if (std::filesystem::read_symlink(path, absent).native() !=
      fmt::format("/memfd:{} (deleted)", name)) {
    errno = ESRCH;
    return Descriptor();
  }
  return Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

/// Checks that this process can open the two descriptors that an allocation needs. Returns 0 or an
/// `errno`.
int lack_of_descriptors() {
  const Descriptor first(open("/", O_PATH | O_CLOEXEC));
  return first && Descriptor(dup(first.number())) ? 0 : errno;
}

std::string explain(int error) {
  if (error == ESRCH) return "the ranks cannot see each other's processes";
  if (error == EMFILE || error == ENFILE) return std::strerror(error);
  return fmt::format("{} ({} KiB are available)", std::strerror(error),
                     available_shared_memory() / kib);
}

/// Allocates pages on the caller's NUMA node. Returns 0 or an `errno`, whereas a first touch would
/// raise SIGBUS if memory ran out.
int reserve(const Descriptor& file, std::size_t first_page, std::size_t pages) {
  if (pages == 0) return 0;
  int error = EINTR;
  while (error == EINTR) {
    error = posix_fallocate(file.number(), static_cast<off_t>(first_page * page_bytes),
                            static_cast<off_t>(pages * page_bytes));
  }
  return error;
}

int reserve_own_pages(const Descriptor& file, std::size_t pages, Home home, int member,
                      int members) {
  if (home.policy == Home::Policy::member) {
    return member == home.member ? reserve(file, 0, pages) : 0;
  }
  if (home.policy == Home::Policy::interleaved) {
    int error = 0;
    for (std::size_t page = member; page < pages && error == 0; page += members) {
      error = reserve(file, page, 1);
    }
    return error;
  }
  // First-touch pages are partitioned too, since a real first touch would fault in a timed region.
  const std::size_t share = divide_up(pages, members);
  const std::size_t first = std::min(pages, member * share);
  return reserve(file, first, std::min(share, pages - first));
}

}  // namespace

/// A rank takes part in one allocation at a time, so one mailbox serves all its groups.
struct alignas(line_bytes) SharedMemory::Mailbox {
  Word awaits;  // 1 + the rank whose answer the owner waits for, or 0.
  std::int64_t value;
};

SharedMemory::SharedMemory(const Job& job, Waiter& waiter)
    : rank_(job.rank),
      waiter_(waiter),
      processes_(job.exchange(getpid())),
      mailboxes_(allocate(Group::whole_job(job.size), job.size * sizeof(Mailbox), Home::with(0),
                          "mailboxes",
                          [&](std::int64_t own) { return std::ranges::max(job.exchange(own)); })) {}

SharedMemory::~SharedMemory() {
  unmap(mailboxes_);
}

Bytes SharedMemory::allocate(const Group& group, std::size_t bytes, Home home,
                             std::string_view label) {
  return allocate(group, bytes, home, label,
                  [&](std::int64_t own) { return maximum_by_mail(group, own); });
}

Bytes SharedMemory::allocate(const Group& group, std::size_t bytes, Home home,
                             std::string_view label, const Maximum& maximum) const {
  const int member = group.member(rank_);
  const std::size_t pages = divide_up(bytes, page_bytes);
  const auto fail_together = [&](int own_error) {
    const auto error = static_cast<int>(maximum(own_error));
    if (error == 0) return;
    throw NoSharedMemory("cannot get {} KiB of shared memory for {}: {}", pages * page_bytes / kib,
                         label, explain(error));
  };
  const std::string name =
      fmt::format("shmsim {:.200} {:x}", label, maximum(member == 0 ? random_token() : 0));

  fail_together(lack_of_descriptors());

  // The kernel tends to kill a process rather than fail its allocation, so check the size first.
  const bool fits = member != 0 || pages <= available_shared_memory() / page_bytes;
  Descriptor file = member == 0 && fits ? create_private(name) : Descriptor();
  const int creation_error = fits ? errno : ENOMEM;
  fail_together(member == 0 && !file ? creation_error : 0);

  const auto number = static_cast<int>(maximum(file.number()));
  if (member != 0) file = open_memfd(processes_[group.job_rank(0)], number, name);
  fail_together(file ? reserve_own_pages(file, pages, home, member, group.size()) : errno);
  return map(bytes, MAP_SHARED | MAP_POPULATE, file);
}

SharedMemory::Mailbox& SharedMemory::mailbox(int rank) const {
  return reinterpret_cast<Mailbox*>(mailboxes_.data())[rank];
}

std::int64_t SharedMemory::maximum_by_mail(const Group& group, std::int64_t own) {
  const int leader = group.job_rank(0);
  const auto wait_until = [&](const Mailbox& box, std::uint64_t awaits) {
    waiter_.until([&] { return atomic(&box.awaits).load(std::memory_order_acquire) == awaits; });
  };
  const auto post = [](Mailbox& box, std::int64_t value, std::uint64_t awaits) {
    box.value = value;
    atomic(&box.awaits).store(awaits, std::memory_order_release);
  };

  if (rank_ != leader) {
    post(mailbox(rank_), own, 1 + leader);
    wait_until(mailbox(rank_), 0);
    return mailbox(rank_).value;
  }
  std::int64_t greatest = own;
  for (int member = 1; member < group.size(); ++member) {
    const Mailbox& box = mailbox(group.job_rank(member));
    wait_until(box, 1 + leader);
    greatest = std::max(greatest, box.value);
  }
  for (int member = 1; member < group.size(); ++member) {
    post(mailbox(group.job_rank(member)), greatest, 0);
  }
  return greatest;
}

}  // namespace shmsim::native
