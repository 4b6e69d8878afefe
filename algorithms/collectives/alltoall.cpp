// All-to-all exchanges.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

constexpr Parameter max_requests{"max_requests", "Sends, and receives, open at a time; 0 for all",
                                 "0"};
constexpr Parameter throttle{"throttle", "Peers in a batch; 0 for all", "32"};

constexpr Parameter to_self =
    flag_parameter("to_self", "Send the own block as a message too", "off");

void keep_own_block(Comm& comm, const Call& call) {
  comm.copy(call.out_block(comm.rank()), call.in_block(comm.rank()));
}

// In the linear algorithms a rank's i-th receive is from i ranks ahead and its i-th send goes i
// ranks behind, so that no rank is everyone's first target. P - 1 messages of n each way.

Request start_receive(Comm& comm, const Call& call, int turn) {
  return comm.irecv(call.out_block(ahead(comm, turn)), ahead(comm, turn));
}

Request start_send(Comm& comm, const Call& call, int turn) {
  return comm.isend(call.in_block(behind(comm, turn)), behind(comm, turn));
}

/// Starts the receives of turns `first` to `end - 1`, and then their sends.
Requests start_turns(Comm& comm, const Call& call, int first, int end) {
  Requests requests;
  requests.reserve(2 * (end - first));
  for (int turn = first; turn < end; ++turn) requests.push_back(start_receive(comm, call, turn));
  for (int turn = first; turn < end; ++turn) requests.push_back(start_send(comm, call, turn));
  return requests;
}

void in_batches(Comm& comm, const Call& call, int batch, bool sends_to_self = false) {
  if (!sends_to_self) keep_own_block(comm, call);
  for (int first = 0; first < comm.size(); first += batch) {
    Requests requests = start_turns(comm, call, std::max(first, sends_to_self ? 0 : 1),
                                    std::min(first + batch, comm.size()));
    comm.wait_all(requests);
  }
}

void linear(Comm& comm, const Call& call) {
  in_batches(comm, call, comm.size());
}

/// MPICH's alltoall_intra_scattered completes each batch before it starts the next.
void scattered(Comm& comm, const Call& call, const Arguments& arguments) {
  const int batch = arguments.integer(throttle);
  in_batches(comm, call, batch == 0 ? comm.size() : std::min(batch, comm.size()),
             arguments[to_self] != 0);
}

/// A sliding window: each request that completes is replaced by the next of its kind.
void linear_sync(Comm& comm, const Call& call, const Arguments& arguments) {
  const int window = arguments.integer(max_requests);
  if (window == 0 || window >= comm.size() - 1) {
    linear(comm, call);
    return;
  }
  keep_own_block(comm, call);
  Requests open = start_turns(comm, call, 1, 1 + window);
  int next_receive = 1 + window;
  int next_send = 1 + window;
  // A small send may be complete as soon as it starts, and `wait_any` never reports that one.
  const auto refill = [&](std::size_t place) {
    const bool receives = std::cmp_less(place, window);
    int& next = receives ? next_receive : next_send;
    while (open[place].transfer == nullptr && next < comm.size()) {
      open[place] = (receives ? start_receive : start_send)(comm, call, next++);
    }
  };
  for (std::size_t place = 0; place < open.size(); ++place) refill(place);
  while (true) {
    const std::size_t place = comm.wait_any({open.data(), open.size()});
    if (place == open.size()) return;
    refill(place);
  }
}

/// P - 1 steps of n, to 1, 2, 3, ... ranks ahead. A rank copies its own block last. On two ranks
/// this is the single exchange of `two_proc`.
void pairwise(Comm& comm, const Call& call) {
  for (int step = 1; step < comm.size(); ++step) {
    const int to = ahead(comm, step);
    const int from = behind(comm, step);
    comm.sendrecv(call.in_block(to), to, call.out_block(from), from);
  }
  keep_own_block(comm, call);
}

/// MPICH's alltoall_intra_pairwise copies the rank's own block first. If P is a power of two, each
/// step exchanges with `rank ^ step`.
void mpich_pairwise(Comm& comm, const Call& call) {
  const bool in_pairs = power_of_two_in(comm.size()) == comm.size();
  keep_own_block(comm, call);
  for (int step = 1; step < comm.size(); ++step) {
    const int to = in_pairs ? comm.rank() ^ step : ahead(comm, step);
    const int from = in_pairs ? to : behind(comm, step);
    comm.sendrecv(call.in_block(to), to, call.out_block(from), from);
  }
}

/// Bruck et al., "Efficient Algorithms for All-to-All Communications in Multiport Message-Passing
/// Systems", 1997: a block for the rank i ahead makes one hop for each set bit of i. log P steps,
/// rounded up, of P n / 2. Blocks must be equal. They are packed here, where MPI would use a
/// derived datatype.
void modified_bruck(Comm& comm, const Call& call) {
  const int size = comm.size();
  const RankBlocks blocks{call.in_blocks, size};
  const Scratch stage = comm.scratch(blocks.offset(size), call);
  const Scratch outgoing = comm.scratch(blocks.offset(size / 2), call);
  copy_rotated(comm, stage, call.in.first(stage.size()), blocks.offset(comm.rank()));

  for (int distance = 1; distance < size; distance *= 2) {
    // Visits each run of blocks that moves in this step, with its extent in the message.
    const auto for_each_run = [&](auto visit) {
      std::size_t packed = 0;
      for (int first = distance; first < size; first += 2 * distance) {
        const Bytes run = joined(blocks, {first, first + distance}).of(Bytes(stage));
        visit(run, Extent{packed, run.size()});
        packed += run.size();
      }
      return packed;
    };
    const std::size_t bytes =
        for_each_run([&](Bytes run, Extent place) { comm.copy(place.of(Bytes(outgoing)), run); });
    comm.sendrecv(outgoing.first(bytes), ahead(comm, distance), call.out.first(bytes),
                  behind(comm, distance));
    for_each_run([&](Bytes run, Extent place) { comm.copy(run, place.of(call.out)); });
  }
  for (int hops = 0; hops < size; ++hops) {
    comm.copy(call.out_block(behind(comm, hops)), call.in_blocks[hops].of(Bytes(stage)));
  }
}

/// MVAPICH2's MPIR_Alltoall_RD_MV2. Despite its name, it runs the library's allgather on every
/// rank's whole input, P P n in all, and each rank then picks out its blocks. Blocks must be equal.
void recursive_doubling(Comm& comm, const Call& call) {
  const Blocks inputs = Blocks::equal(comm.size() * call.in_blocks.block_bytes());
  const Scratch everything = comm.scratch(comm.size() * inputs.block_bytes(), call);
  comm.run(Call::allgather(call.in.first(inputs.block_bytes()), everything, inputs));
  for (int rank = 0; rank < comm.size(); ++rank) {
    comm.copy(call.out_block(rank),
              call.in_blocks[comm.rank()].of(inputs[rank].of(Bytes(everything))));
  }
}

// The in-place algorithms work in the output buffer, with one temporary block. They take P - 1
// messages of n each way.

/// Copies the input to the output unless the call is in place. Returns the temporary block.
Scratch prepare_swaps(Comm& comm, const Call& call) {
  std::size_t largest = call.out_blocks.block_bytes();
  if (!call.swap_in_place) comm.copy(call.out, call.in.first(comm.size() * largest));
  if (call.out_blocks.vary()) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      largest = std::max(largest, call.out_blocks[rank].bytes);
    }
  }
  return comm.scratch(largest, call);
}

/// Each step exchanges with the two ranks at one distance. The block for the rank ahead is saved in
/// the temporary block. The block for the rank behind is sent before it is overwritten.
void inplace(Comm& comm, const Call& call) {
  const Scratch buffer = prepare_swaps(comm, call);
  for (int distance = 1; distance <= comm.size() / 2; ++distance) {
    const int right = ahead(comm, distance);
    const int left = behind(comm, distance);
    const Bytes aside = buffer.first(call.out_blocks[right].bytes);
    comm.copy(aside, call.out_block(right));
    if (left != right) comm.sendrecv(call.out_block(left), left, call.out_block(right), right);
    comm.sendrecv(aside, right, call.out_block(left), left);
  }
}

/// MPICH's alltoall_intra_pairwise_sendrecv_replace: every rank swaps with rank 0 first, and so on.
void mpich_inplace(Comm& comm, const Call& call) {
  const Scratch buffer = prepare_swaps(comm, call);
  for (int peer = 0; peer < comm.size(); ++peer) {
    const Bytes block = call.out_block(peer);
    const Bytes aside = buffer.first(block.size());
    comm.copy(aside, block);
    if (peer == comm.rank()) {
      comm.copy(block, aside);
    } else {
      comm.sendrecv(aside, peer, block, peer);
    }
  }
}

MaybeRefusal unless_separate_buffers(const Shape& shape, const Arguments& /*arguments*/) {
  return unless(!shape.swap_in_place, "needs separate buffers", "inplace");
}

MaybeRefusal unless_separate_and_equal(const Shape& shape, const Arguments& arguments) {
  return first_of(unless_separate_buffers(shape, arguments), unless_blocks_equal(shape, "linear"));
}

}  // namespace

void add_alltoalls(Registry& registry) {
  constexpr Collective alltoall = Collective::alltoall;
  registry.add({alltoall,
                "linear",
                "Starts every receive and every send at once",
                linear,
                {},
                unless_separate_buffers});
  registry.add({alltoall,
                "pairwise",
                "One exchange after another",
                either<pairwise, mpich_pairwise>,
                {or_mpich},
                unless_separate_buffers});
  registry.add({alltoall,
                "modified_bruck",
                "Half of the blocks hop 1, 2, 4, ... ranks ahead",
                modified_bruck,
                {},
                unless_separate_and_equal});
  registry.add({alltoall,
                "linear_sync",
                "Linear, with a sliding window of requests",
                linear_sync,
                {max_requests},
                unless_separate_buffers});
  registry.add({alltoall,
                "two_proc",
                "One exchange",
                pairwise,
                {},
                [](const Shape& shape, const Arguments& arguments) {
                  return first_of(unless_separate_buffers(shape, arguments),
                                  unless_two_ranks(shape, arguments));
                }});
  registry.add({alltoall,
                "inplace",
                "Swaps block by block within one buffer",
                either<inplace, mpich_inplace>,
                {or_mpich},
                [](const Shape& shape, const Arguments&) {
                  return shape.swap_in_place ? MaybeRefusal()
                                             : unless_blocks_equal(shape, "pairwise:variant");
                }});
  registry.add({alltoall,
                "scattered",
                "MPICH's: linear, in batches",
                scattered,
                {throttle, to_self},
                unless_separate_buffers});
  registry.add({alltoall,
                "recursive_doubling",
                "MVAPICH2's: an allgather of all the inputs",
                recursive_doubling,
                {},
                unless_separate_and_equal});
}

}  // namespace shmsim::collectives
