#include "shmsim/algorithms/rma/window.hpp"

#include <algorithm>

#include "shmsim/algorithms/rma/active_message_origin.hpp"
#include "shmsim/algorithms/rma/active_message_target.hpp"
#include "shmsim/algorithms/rma/epoch_sync.hpp"
#include "shmsim/algorithms/rma/epochs.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim::rma {
namespace {

bool fits(std::size_t offset, std::size_t bytes, std::size_t size) {
  return offset <= size && bytes <= size - offset;
}

class OpenWindow final : public Window {
 public:
  OpenWindow(Comm& parent, Contribution own, const Hints& hints)
      : comm_(parent.dup()),
        endpoint_(parent.endpoint()),
        transport_(parent.transport()),
        policy_(parent.library().one_sided()),
        asked_(hints.path),
        cma_(endpoint_.uses_cma()),
        window_memory_(*comm_, policy_, own),
        direct_access_(endpoint_, policy_,
                       window_memory_.control(comm_->rank(), Control::card_counter)),
        executor_(endpoint_, policy_, window_memory_, direct_access_),
        message_origin_(*comm_, policy_),
        sync_(make_epoch_sync(policy_.signals, *comm_, window_memory_, direct_access_)),
        epochs_(comm_->rank(), comm_->size()) {
    if (window_memory_.spans_nodes()) transport_.register_pages(divide_up(own.bytes, page_bytes));
    if (may_get_requests())
      message_target_.emplace(*comm_, policy_, window_memory_.own(), executor_).on_progress();
  }

  void free() override {
    finish({}, Finish::remotely);
    comm_->barrier();
    if (message_target_) message_target_->flush_replies();
  }

  Bytes memory() const override { return window_memory_.own(); }
  const LastOperations& last_operations() const override { return last_; }

  [[gnu::flatten]] void issue(const Operation& operation) override {
    const int target = operation.target.rank;
    const Epoch epoch = epochs_.of_operation(target);
    check(operation);
    transport_.charge(policy_.operation);
    const std::size_t bytes = operation.bytes();
    const Path path = target == comm_->rank() ? Path::direct : path_of(operation, epoch);
    if (bytes == 0) return;
    if (path == Path::message) return message_origin_.send(operation);
    if (path != Path::direct) {
      endpoint_.traffic.add(bytes, path == Path::cma ? Protocol::cma : Protocol::rdma);
    }
    executor_.execute(operation, path);
  }

  void fence(AfterFence after) override {
    epochs_.fence(after == AfterFence::another_epoch);
    finish({}, Finish::remotely);
    comm_->barrier();
  }

  void post(std::span<const int> origins) override {
    epochs_.post(origins);
    transport_.charge(policy_.synchronisation);
    for (const int origin : origins) sync_->post(origin);
  }

  void start(std::span<const int> targets) override {
    epochs_.start(targets);
    transport_.charge(policy_.synchronisation);
    for (const int target : targets) sync_->await_post(target);
  }

  void complete() override {
    const std::vector<int> targets = epochs_.complete();
    finish({}, Finish::remotely);
    for (const int target : targets) sync_->complete(target);
  }

  void wait() override {
    transport_.charge(policy_.synchronisation);
    sync_->await_completions(epochs_.wait());
  }

  void lock(int target, Lock lock, LockCheck lock_check) override {
    transport_.charge(policy_.synchronisation);
    acquire(target, lock, lock_check,
            lock_check == LockCheck::checked ? Epoch::lock_pending : Epoch::locked);
  }

  void unlock(int target) override {
    const std::optional<Lock> taken = epochs_.unlock(target);
    finish(target, Finish::remotely);
    if (taken) sync_->unlock(target, *taken);
  }

  void lock_all(LockCheck lock_check) override {
    transport_.charge(policy_.synchronisation);
    for (int target = 0; target < comm_->size(); ++target) {
      acquire(target, Lock::shared, lock_check, Epoch::locked);
    }
  }

  void unlock_all() override {
    finish({}, Finish::remotely);
    for (int target = 0; target < comm_->size(); ++target) {
      if (const auto taken = epochs_.unlock(target)) sync_->unlock(target, *taken);
    }
  }

  [[gnu::flatten]] void flush(std::optional<int> target) override {
    flush(target, Finish::remotely);
  }

  void flush_local(std::optional<int> target) override { flush(target, Finish::locally); }

  void progress() override {
    if (message_target_) message_target_->poll();
  }

 private:
  /// Whether any operation of another rank on this one can go by message.
  bool may_get_requests() const {
    const bool mapped = window_memory_.is_shared() || comm_->library().messaging().xpmem;
    return policy_.signals == Signals::messages ||
           worst_path(/*same_node=*/true, mapped) == Path::message ||
           (window_memory_.spans_nodes() &&
            worst_path(/*same_node=*/false, /*mapped=*/false) == Path::message);
  }

  // Fills the struct in place, because copying a struct that was just stored field by field defeats
  // store forwarding.
  Path path_of(const Operation& operation, Epoch epoch) {
    const int target = operation.target.rank;
    const bool same_node = window_memory_.is_on_this_node(target);
    OperationProperties& now = last_[same_node ? 0 : 1].emplace();
    now.bytes = operation.bytes();
    now.epoch = epoch;
    now.same_node = same_node;
    now.mapped = window_memory_.is_mapped(target);
    now.cma = cma_;
    now.put_or_get = operation.kind != Operation::Kind::accumulate;
    now.predefined = operation.segments == nullptr;
    return now.mapped && direct_if_mapped_ ? Path::direct : route(policy_, asked_, now);
  }

  /// The path of the least favourable operation on a target of that kind.
  Path worst_path(bool same_node, bool mapped) const {
    return route(policy_, asked_, {SIZE_MAX, Epoch::closed, same_node, mapped, cma_});
  }

  void check(const Operation& operation) const {
    const Segments* segments = operation.segments;
    if (segments == nullptr) return check(operation, 0, 0, operation.bytes());
    for (std::size_t index = 0; index < segments->count(); ++index) {
      check(operation, segments->at_origin.at(index), segments->at_target[index], segments->bytes);
    }
  }

  [[gnu::always_inline]] void check(const Operation& operation, std::size_t at_origin,
                                    std::size_t at_target, std::size_t bytes) const {
    const Target target{operation.target.rank, operation.target.offset + at_target};
    if (target.offset < at_target ||
        !fits(target.offset, bytes, window_memory_.bytes(target.rank))) {
      refuse(target, bytes, "outside its window of {} bytes");
    }
    if (operation.type != Type::int8 &&
        ((target.offset | bytes) & (size_of(operation.type) - 1)) != 0) {
      refuse(target, bytes, "which are not whole, aligned elements");
    }
    const auto holds = [&](std::size_t size) { return size == 0 || fits(at_origin, bytes, size); };
    if (!holds(operation.data.size()) || !holds(operation.result.size())) {
      refuse(target, bytes, "which go beyond its own buffer");
    }
  }

  /// `fault` may contain `{}`, which is replaced by the size of the target's window.
  [[noreturn, gnu::cold]] void refuse(Target target, std::size_t bytes,
                                      std::string_view fault) const {
    throw RunError("rank {} accesses {} bytes at offset {} of rank {}, {}", comm_->rank(), bytes,
                   target.offset, target.rank,
                   fmt::format(fmt::runtime(fault), window_memory_.bytes(target.rank)));
  }

  void acquire(int target, Lock lock, LockCheck lock_check, Epoch epoch) {
    epochs_.lock(target, lock_check == LockCheck::checked ? std::optional(lock) : std::nullopt,
                 epoch);
    if (lock_check == LockCheck::checked) sync_->lock(target, lock);
  }

  void flush(const std::optional<int>& target, Finish where) {
    target ? epochs_.flush(*target) : epochs_.flush_all();
    finish(target, where);
  }

  // The card has one counter for all targets, and counts a write only once it has arrived. RDMA
  // operations therefore always complete remotely and on all targets.
  void finish(const std::optional<int>& target, Finish where) {
    transport_.charge(policy_.synchronisation);
    direct_access_.drain(Waiting::with_progress);
    if (!message_origin_.is_idle()) message_origin_.finish(target, where);
    transport_.fence();
    progress();
  }

  std::unique_ptr<Comm> comm_;
  Endpoint& endpoint_;
  AnyTransport& transport_;
  const Policy& policy_;
  std::optional<Path> asked_;
  bool cma_;
  bool direct_if_mapped_ = worst_path(/*same_node=*/true, /*mapped=*/true) == Path::direct;
  WindowMemory window_memory_;
  DirectAccess direct_access_;
  Executor executor_;
  ActiveMessageOrigin message_origin_;
  std::optional<ActiveMessageTarget> message_target_;
  std::unique_ptr<EpochSync> sync_;
  Epochs epochs_;
  LastOperations last_;
};

}  // namespace

std::unique_ptr<Window> Window::allocate(Comm& comm, std::size_t bytes, Content content,
                                         const Hints& hints) {
  const bool shared = hints.alloc_shm || !comm.library().one_sided().reads_alloc_shm;
  const auto kind = shared ? Contribution::Kind::shared : Contribution::Kind::allocated;
  return std::make_unique<OpenWindow>(comm, Contribution{kind, bytes, content}, hints);
}

std::unique_ptr<Window> Window::create(Comm& comm, Bytes memory, const Hints& hints) {
  const Contribution own{Contribution::Kind::given, memory.size(), Content::real, memory.data()};
  return std::make_unique<OpenWindow>(comm, own, hints);
}

}  // namespace shmsim::rma
