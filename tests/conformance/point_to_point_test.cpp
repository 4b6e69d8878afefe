// MPI's rules for messages, on both back ends and through every protocol.
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t eager_limit = 2 * kib;
/// Empty, inline, one cell, several cells, and two that need a handshake; the last wraps the queue.
constexpr std::array<std::size_t, 6> sizes{0, 8, 300, eager_limit, eager_limit + 1, 40 * kib + 3};

Library small_queue(bool cma) {
  return {registry(),
          "shmsim",
          {{"cma", cma ? "on" : "off"},
           {"slots", "4"},
           {"cells", "4"},
           {"cell_bytes", "1K"},
           {"eager_limit", format_size(eager_limit)}}};
}

/// A buffer for the message of that number, to send it or to receive it.
class Message {
 public:
  static std::unique_ptr<Message> to_send(Comm& comm, int number, std::size_t bytes) {
    return std::make_unique<Message>(comm, Payload(bytes, number, std::nullopt));
  }
  static std::unique_ptr<Message> to_receive(Comm& comm, int number, std::size_t bytes) {
    return std::make_unique<Message>(comm, Payload(bytes, std::nullopt, number));
  }

  Message(Comm& comm, Payload payload)
      : endpoint_(comm.endpoint()),
        payload_(std::move(payload)),
        memory_(endpoint_, payload_.bytes(), Content::real) {
    payload_.fill(endpoint_, memory_, 0);
  }

  ConstBytes data() const { return payload_.in(memory_); }
  Bytes buffer() const { return payload_.out(memory_); }
  /// The buffer, and the rest of its last page.
  Bytes whole_pages() const { return memory_; }
  void check() const { payload_.check(endpoint_, memory_, 0); }

 private:
  Endpoint& endpoint_;
  Payload payload_;
  Scratch memory_;
};

/// Sends and receives in progress.
class Batch {
 public:
  explicit Batch(Comm& comm) : comm_(comm) {}

  void send(int number, std::size_t bytes, int to, int tag) {
    messages_.push_back(Message::to_send(comm_, number, bytes));
    requests_.push_back(comm_.isend(messages_.back()->data(), to, tag));
  }
  void receive(int number, std::size_t bytes, int from, int tag) {
    messages_.push_back(Message::to_receive(comm_, number, bytes));
    requests_.push_back(comm_.irecv(messages_.back()->buffer(), from, tag));
  }
  Requests& requests() { return requests_; }
  void finish() {
    comm_.wait_all(requests_);
    for (const auto& message : messages_) message->check();
    messages_.clear();
  }

 private:
  Comm& comm_;
  std::vector<std::unique_ptr<Message>> messages_;
  Requests requests_;
};

template <class BackEnd, class Body>
void run(int ranks, Body body) {
  const bool cma = GENERATE(true, false);
  CAPTURE(cma);
  REQUIRE_NOTHROW(BackEnd::run(small_queue(cma), ranks, [&](Comm& comm) {
    body(comm);
    return std::string();
  }));
}

/// Rank 0 runs `sender` and rank 1 `receiver`, once for each size.
template <class BackEnd, class Sender, class Receiver>
void run_pair(Sender sender, Receiver receiver) {
  run<BackEnd>(2, [&](Comm& comm) {
    for (const std::size_t bytes : sizes) {
      Batch batch(comm);
      comm.rank() == 0 ? sender(comm, batch, bytes) : receiver(comm, batch, bytes);
      batch.finish();
      comm.barrier();
    }
  });
}

}  // namespace

TEMPLATE_TEST_CASE("each size takes its protocol", "[p2p]", Simulated, Native) {
  run_pair<TestType>(
      [](Comm& comm, Batch& batch, std::size_t bytes) {
        comm.endpoint().traffic = {};
        batch.send(1, bytes, 1, 0);
        batch.finish();
        Protocol right = comm.endpoint().uses_cma() ? Protocol::cma : Protocol::copy;
        if (bytes <= eager_limit) right = bytes <= 8 ? Protocol::inlined : Protocol::eager;
        const Traffic traffic = comm.endpoint().traffic;
        expect(traffic.messages == 1 && traffic.largest_bytes == bytes);
        expect(traffic.largest_protocol == right);
      },
      [](Comm&, Batch& batch, std::size_t bytes) { batch.receive(1, bytes, 0, 0); });
}

TEMPLATE_TEST_CASE("tags match, whether messages are expected or not", "[p2p]", Simulated, Native) {
  const bool expected = GENERATE(true, false);
  run_pair<TestType>(
      [&](Comm& comm, Batch& batch, std::size_t bytes) {
        if (expected) comm.barrier();
        for (const int tag : {0, 7, 1 << 30}) batch.send(tag, bytes, 1, tag);
        if (!expected) comm.barrier();
      },
      [&](Comm& comm, Batch& batch, std::size_t bytes) {
        if (!expected) comm.barrier();
        for (const int tag : {1 << 30, 0, 7}) batch.receive(tag, bytes, 0, tag);
        if (expected) comm.barrier();
      });
}

TEMPLATE_TEST_CASE("messages keep their order through a full queue", "[p2p]", Simulated, Native) {
  const bool expected = GENERATE(true, false);
  run<TestType>(2, [&](Comm& comm) {
    Batch batch(comm);
    const bool goes_first = expected == (comm.rank() == 1);
    if (!goes_first) comm.barrier();
    for (int number = 0; number < 100; ++number) {
      const std::size_t bytes = sizes[(number * 5 + number / 6) % sizes.size()];
      if (comm.rank() == 0) {
        batch.send(number, bytes, 1, 3);
      } else {
        batch.receive(number, bytes, number % 2 == 0 ? 0 : any_source,
                      number % 3 == 0 ? 3 : any_tag);
      }
    }
    if (goes_first) comm.barrier();
    batch.finish();
  });
}

TEMPLATE_TEST_CASE("a status gives the source and the length", "[p2p]", Simulated, Native) {
  run<TestType>(5, [](Comm& world) {
    // In reverse order, so that ranks of the communicator differ from those of the job.
    const std::unique_ptr<Comm> comm = world.split(0, -world.rank());
    for (const std::size_t bytes : sizes) {
      if (comm->rank() != 0) {
        comm->send(Message::to_send(*comm, 1, bytes)->data(), 0, 10 + comm->rank());
      }
      int sources = 0;
      for (int left = comm->rank() == 0 ? 4 : 0; left > 0; --left) {
        const auto message = Message::to_receive(*comm, 1, bytes);
        const Status status =
            comm->wait_for_status(comm->irecv(message->whole_pages(), any_source, any_tag));
        expect(status.tag == 10 + status.source && status.bytes == bytes);
        message->check();
        sources |= 1 << status.source;
      }
      expect(comm->rank() != 0 || sources == 0b11110);
      // Its messages arrive among the others, and any_tag must not match them.
      comm->barrier();
    }
  });
}

TEMPLATE_TEST_CASE("communicators keep their messages apart", "[p2p]", Simulated, Native) {
  run<TestType>(2, [](Comm& world) {
    const std::unique_ptr<Comm> twin = world.split(0, 0);
    Batch in_world(world);
    Batch in_twin(*twin);
    if (world.rank() == 0) {
      in_world.send(1, 8, 1, 0);
      in_twin.send(2, 8, 1, 0);
    } else {
      in_twin.receive(2, 8, any_source, any_tag);
      in_world.receive(1, 8, any_source, any_tag);
    }
    in_twin.finish();
    in_world.finish();
  });
}

TEMPLATE_TEST_CASE("all ranks send to all, themselves included, before any receives", "[p2p]",
                   Simulated, Native) {
  run<TestType>(5, [](Comm& comm) {
    Batch batch(comm);
    const auto for_each_message = [&](auto act) {
      for (int round = 0; round < 18; ++round) {
        for (int peer = 0; peer < comm.size(); ++peer) {
          act(round, sizes[round % sizes.size()], peer);
        }
      }
    };
    for_each_message([&](int round, std::size_t bytes, int to) {
      batch.send(100 * comm.rank() + round, bytes, to, 0);
    });
    for_each_message([&](int round, std::size_t bytes, int from) {
      batch.receive(100 * from + round, bytes, from, 0);
    });
    batch.finish();
  });
}

TEMPLATE_TEST_CASE("two ranks' blocking eager sends do not deadlock", "[p2p]", Simulated, Native) {
  run<TestType>(2, [](Comm& comm) {
    const int peer = 1 - comm.rank();
    Batch batch(comm);
    // Each buffer is reused as soon as its send returns.
    for (int number = 0; number < 30; ++number) {
      comm.send(Message::to_send(comm, number, eager_limit)->data(), peer, 0);
    }
    for (int number = 0; number < 30; ++number) batch.receive(number, eager_limit, peer, 0);
    batch.finish();
  });
}

TEMPLATE_TEST_CASE("test and wait_any find what is complete", "[p2p]", Simulated, Native) {
  run_pair<TestType>(
      [](Comm& comm, Batch& batch, std::size_t bytes) {
        comm.barrier();
        batch.send(2, bytes, 1, 2);
        comm.barrier();
        batch.send(1, bytes, 1, 1);
      },
      [](Comm& comm, Batch& batch, std::size_t bytes) {
        batch.receive(1, bytes, 0, 1);
        batch.receive(2, bytes, 0, 2);
        const std::span<Request> requests(batch.requests().data(), 2);
        expect(!comm.test(requests[0]) && !comm.test(requests[1]));
        comm.barrier();
        expect(comm.wait_any(requests) == 1);
        comm.barrier();
        while (!comm.test(requests[0])) comm.transport().compute(100ns);
        expect(comm.wait_any(requests) == 0);
        expect(comm.wait_any(requests) == requests.size());
      });
}

TEMPLATE_TEST_CASE("a synchronous send waits for its receive", "[p2p]", Simulated, Native) {
  run_pair<TestType>(
      [](Comm& comm, Batch&, std::size_t bytes) {
        comm.ssend(Message::to_send(comm, 1, bytes)->data(), 1, 0);
        const Instant completed = comm.transport().now();
        Instant posted;
        comm.recv(writable_bytes_of(posted), 1, 0);
        expect(completed > posted);
      },
      [](Comm& comm, Batch& batch, std::size_t bytes) {
        // Make progress meanwhile: a message that has only arrived must not complete its send.
        batch.receive(0, 0, 1, 8);
        for (int poll = 0; poll < 10; ++poll) {
          comm.transport().compute(100us);
          expect(!comm.test(batch.requests().back()));
        }
        const Instant posted = comm.transport().now();
        batch.receive(1, bytes, 0, 0);
        comm.send(bytes_of(posted), 0, 0);
        batch.send(0, 0, 1, 8);
      });
}

TEMPLATE_TEST_CASE("a cancelled receive is reused, even if it had matched", "[p2p]", Simulated,
                   Native) {
  run_pair<TestType>(
      [](Comm& comm, Batch& batch, std::size_t bytes) {
        batch.send(1, bytes, 1, 0);
        comm.send({}, 1, 1);
        batch.finish();
        comm.send({}, 1, 2);
      },
      [](Comm& comm, Batch&, std::size_t bytes) {
        const Scratch buffer(comm.endpoint(), bytes, Content::real);
        Request cancelled = comm.irecv(buffer, 0, 0);
        const Transfer* transfer = cancelled.transfer;
        // The message has now matched. Without CMA, a long one is still arriving.
        comm.recv({}, 0, 1);
        comm.endpoint().cancel(cancelled);
        comm.recv({}, 0, 2);
        std::array<Request, 8> later;
        for (Request& request : later) request = comm.irecv({}, 0, 3);
        expect(std::ranges::count(later, transfer, &Request::transfer) == 1);
        for (Request& request : later) comm.endpoint().cancel(request);
      });
}

TEMPLATE_TEST_CASE("a message longer than its buffer is an error", "[p2p]", Simulated, Native) {
  const bool expected = GENERATE(true, false);
  run_pair<TestType>(
      [&](Comm& comm, Batch& batch, std::size_t bytes) {
        if (expected) comm.barrier();
        batch.send(1, bytes + 1, 1, 0);
        if (!expected) comm.barrier();
      },
      [&](Comm& comm, Batch&, std::size_t bytes) {
        const Scratch memory(comm.endpoint(), bytes + 2, Content::real);
        const std::array<char, 2> guard{'o', 'k'};
        comm.copy(memory.last(2), bytes_of(guard));
        if (!expected) comm.barrier();
        Request request = comm.irecv(memory.first(bytes), 0, 0);
        if (expected) comm.barrier();
        expect(!complaint_of([&] { comm.wait(request); }).empty());
        std::array<char, 2> found{};
        comm.copy(writable_bytes_of(found), memory.last(2));
        expect(found == guard);
      });
}

}  // namespace shmsim::test
