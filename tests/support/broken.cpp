// Algorithms with one mistake each, for `check` to find. A comment that holds an algorithm's name
// marks the line that its report must point to. Each algorithm's summary is the result that `check`
// must give.
#include <shmsim/scenarios/plugin.hpp>

using namespace shmsim;

namespace {

void short_of_a_byte(Comm& comm, const Call& call) {
  if (comm.rank() != call.root) return comm.recv(call.out, call.root);  // short_of_a_byte
  for (int to = 0; to < comm.size(); ++to) {
    if (to != call.root) comm.send(call.out.first(call.out.size() - 1), to);
  }
}

/// Right for any commutative operation.
void backwards(Comm& comm, const Call& call) {
  comm.copy(call.out, call.in);
  if (comm.rank() > 0) {
    const Scratch lower = comm.scratch(call.in.size(), call);
    comm.recv(lower, comm.rank() - 1);
    comm.combine(call.out, call.out, lower, call);  // backwards
  }
  if (comm.rank() + 1 < comm.size()) comm.send(call.out, comm.rank() + 1);
}

/// Right for as long as messages are eager.
void all_send_first(Comm& comm, const Call& call) {
  comm.copy(call.out_block(comm.rank()), call.in);
  for (int hop = 1; hop < comm.size(); ++hop) {
    const int from = (comm.rank() - hop + comm.size()) % comm.size();
    comm.send(call.out_block(comm.rank()), (comm.rank() + hop) % comm.size());  // all_send_first
    comm.recv(call.out_block(from), from);
  }
}

/// Right unless the messages arrive out of rank order.
void trusts_arrival(Comm& comm, const Call& call) {
  if (comm.rank() != call.root) comm.send(call.in, call.root, 1);
  for (int from = 0; comm.rank() == call.root && from < comm.size(); ++from) {
    if (from != call.root) comm.recv(call.out_block(from), any_source, 1);  // trusts_arrival
  }
  if (comm.rank() == call.root) comm.copy(call.out_block(call.root), call.in);
  comm.message_barrier();
}

void one_too_many(Comm& comm, const Call& /*call*/) {
  if (comm.rank() == 1) comm.send({}, 0, 7);  // one_too_many
  comm.message_barrier();
}

void never_waits(Comm& comm, const Call& /*call*/) {
  if (comm.rank() == 1) static_cast<void>(comm.irecv({}, 0, 7));  // never_waits
  comm.message_barrier();
}

void asks_for_ever(Comm& comm, const Call& /*call*/) {
  if (comm.rank() != 1) return;
  const Request receiving = comm.irecv({}, 0);
  while (!comm.test(receiving)) comm.transport().charge({10});  // asks_for_ever
}

void copies_for_ever(Comm& comm, const Call& call) {
  const Scratch room = comm.scratch(16, call);
  while (comm.rank() == 1) comm.copy(Bytes(room).first(8), Bytes(room).last(8));  // copies_for_ever
}

void leaves_early(Comm& comm, const Call& /*call*/) {
  if (comm.rank() > 0) comm.send({}, 0);  // leaves_early
  for (int from = 1; comm.rank() == 0 && from < comm.size(); ++from) comm.recv({}, from);
}

/// The result is right, since the root writes what was there. But a receiver may still be reading.
void touches_too_soon(Comm& comm, const Call& call) {
  if (comm.rank() != call.root) return comm.recv(call.out, call.root);  // touches_too_soon
  const Scratch copy = comm.scratch(call.out.size(), call);
  comm.copy(copy, call.out);
  Requests sends;
  for (int to = 0; to < comm.size(); ++to) {
    if (to != call.root) sends.push_back(comm.isend(call.out, to));
  }
  comm.copy(call.out, copy);  // touches_too_soon
  comm.wait_all(sends);
}

enum class Slip : std::uint8_t { none, fences, relaxed_flag, relaxed_look, no_acknowledgement };

/// The root copies each chunk into shared memory and raises a flag. The other ranks read it, and
/// then add to a counter.
template <Transport T, Slip slip>
class Mailbox final : public Plan {
 public:
  Mailbox(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        block_(team.allocate(2 * line_bytes + chunk_bytes, Home::with(0), "the mailbox")) {}

  void run(const Call& call) override {
    for_each_chunk(call.out.size(), chunk_bytes, [&](Extent chunk) {
      ++round_;
      team_.rank == call.root ? post(chunk.of(call.out)) : fetch(chunk.of(call.out));
    });
  }

 private:
  static constexpr std::size_t chunk_bytes = 4 * kib;

  Word* flag() const { return word_at(block_.data()); }
  Word* readings() const { return word_at(block_.data() + line_bytes); }
  std::byte* room() const { return block_.data() + 2 * line_bytes; }

  void post(ConstBytes data) {
    T& transport = team_.transport;
    const std::memory_order order = slip == Slip::no_acknowledgement ? relaxed : acquire;
    while (transport.load(readings(), order) < (round_ - 1) * (team_.size - 1)) {
      transport.charge({10});
    }
    transport.copy(room(), data);  // racy
    if (slip == Slip::fences) transport.fence(release);
    transport.store(flag(), round_,
                    slip == Slip::relaxed_flag || slip == Slip::fences ? relaxed : release);
  }

  void fetch(Bytes data) {
    T& transport = team_.transport;
    const std::memory_order order =
        slip == Slip::relaxed_look || slip == Slip::fences ? relaxed : acquire;
    while (transport.load(flag(), order) < round_) transport.charge({10});
    if (slip == Slip::fences) transport.fence(acquire);
    transport.copy(data.data(), {room(), data.size()});  // racy
    transport.fetch_add(readings(), 1, release);
  }

  Team<T> team_;
  SharedBlock<T> block_;
  std::uint64_t round_ = 0;
};

template <Slip slip>
struct With {
  template <class T>
  using Bcast = Mailbox<T, slip>;
};

template <Slip slip>
PlanFactory mailbox() {
  return BothBackends::direct<With<slip>::template Bcast>();
}

}  // namespace

void shmsim_plugin(Registry& registry) {
  using enum Collective;
  const auto equal_blocks = [](const Shape& shape, const Arguments&) {
    return collectives::unless_blocks_equal(shape, "basic_linear");
  };
  registry.add({bcast, "short_of_a_byte", "wrong result", short_of_a_byte});
  registry.add({scan, "backwards", "wrong result", backwards});
  registry.add({gather, "trusts_arrival", "wrong result", trusts_arrival, {}, equal_blocks});
  registry.add({barrier, "leaves_early", "wrong result", leaves_early});
  registry.add({allgather, "all_send_first", "deadlock", all_send_first});
  registry.add({barrier, "asks_for_ever", "livelock", asks_for_ever});
  registry.add({barrier, "copies_for_ever", "livelock", copies_for_ever});
  registry.add({barrier, "one_too_many", "unreceived message", one_too_many});
  registry.add({barrier, "never_waits", "unreceived message", never_waits});
  registry.add({bcast, "touches_too_soon", "race", touches_too_soon});
  registry.add({bcast, "racy_flag", "race", mailbox<Slip::relaxed_flag>()});
  registry.add({bcast, "racy_look", "race", mailbox<Slip::relaxed_look>()});
  registry.add({bcast, "racy_reuse", "race", mailbox<Slip::no_acknowledgement>()});
  registry.add({bcast, "sound", "passed", mailbox<Slip::none>()});
  registry.add({bcast, "sound_with_fences", "passed", mailbox<Slip::fences>()});
}
