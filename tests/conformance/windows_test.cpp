// Windows on both back ends and across nodes, by every path, with real data.
#include <numeric>

#include "cluster.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/algorithms/rma/armci.hpp"
#include "shmsim/algorithms/rma/direct_access.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "support/catch.hpp"

namespace shmsim::test {
namespace {

using namespace rma;
using namespace std::chrono_literals;
using Numbers = std::vector<std::int64_t>;

constexpr int ranks = 4;
constexpr std::size_t word = sizeof(std::int64_t);

Library library_with(const std::vector<Setting>& settings = {}, std::string_view name = "shmsim") {
  static const Registry registry = built_in_registry();
  return {registry, name, settings};
}

/// If the back end lacks the path, the library chooses another.
Path any_path() {
  return GENERATE(Path::direct, Path::cma, Path::rdma, Path::message);
}

Bytes buffer_of(Numbers& numbers) {
  return std::as_writable_bytes(std::span(numbers));
}

Numbers contents_of(Comm& comm, const Window& window) {
  Numbers numbers(window.memory().size() / word);
  comm.endpoint().copy(buffer_of(numbers).data(), window.memory());
  return numbers;
}

Numbers counting_from(std::int64_t first, std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Runs `body(comm, window)` on every rank, with a window of zeros.
template <class BackEnd, class Body>
std::vector<std::string> with_window(const Library& library, std::size_t words, Hints hints,
                                     Body body) {
  return BackEnd::run(library, ranks, [&](Comm& comm) {
    const auto window = Window::allocate(comm, words * word, Content::real, hints);
    Numbers zeros(words);
    comm.endpoint().copy(window->memory().data(), buffer_of(zeros));
    comm.barrier();
    body(comm, *window);
    window->free();
    return std::to_string(contents_of(comm, *window).front());
  });
}

#define ON_EVERY_BACK_END(name) TEMPLATE_TEST_CASE(name, "", Simulated, Native, Cluster<2>)

ON_EVERY_BACK_END("put and get move their bytes under each kind of synchronisation") {
  const Path path = any_path();
  const std::string signals = GENERATE("words", "messages");
  const std::size_t words = GENERATE(1U, 9000U);
  CAPTURE(path, signals, words);
  const auto body = [&](Comm& comm, Window& window) {
    const std::array next{(comm.rank() + 1) % ranks};
    const std::array previous{(comm.rank() + ranks - 1) % ranks};
    const Target there{next[0], word};
    std::int64_t round = 0;
    const auto in_epochs = [&](auto open, auto close) {
      Numbers sent = counting_from(100 * ++round + comm.rank(), words);
      Numbers fetched(words);
      open();
      window.put(buffer_of(sent), there);
      close();
      comm.barrier();
      Numbers right = counting_from(100 * round + previous[0] - 1, words + 1);
      right.front() = 0;
      expect(contents_of(comm, window) == right);
      open();
      window.get(buffer_of(fetched), there);
      close();
      expect(fetched == sent);
      comm.barrier();
    };
    in_epochs([&] { window.fence(); }, [&] { window.fence(Window::AfterFence::nothing); });
    in_epochs([&] { window.post(previous), window.start(next); },
              [&] { window.complete(), window.wait(); });
    in_epochs([&] { window.lock(next[0], Lock::exclusive); }, [&] { window.unlock(next[0]); });
    window.lock_all();
    in_epochs([] {}, [&] { window.flush_local(), window.flush(next[0]); });
    window.unlock_all();
  };
  with_window<TestType>(library_with({{"rma_signals", signals}}), words + 1, {path}, body);
}

ON_EVERY_BACK_END("concurrent accumulates lose nothing") {
  const Path path = any_path();
  const std::string guard(GENERATE(from_range(guard_names)));
  const bool shared = GENERATE(true, false);
  CAPTURE(path, guard, shared);
  static constexpr std::size_t words = 100;
  static constexpr int rounds = 40;
  const auto body = [](Comm& comm, Window& window) {
    Numbers ones(words - 2, 1);
    const std::array halves{0.5F, 1.0F};
    const std::int64_t one = 1;
    Numbers tickets(rounds);
    window.lock_all();
    for (std::int64_t& ticket : tickets) {
      window.fetch_and_op(bytes_of(one), writable_bytes_of(ticket), {0, 0}, Type::int64,
                          Update::sum);
      window.accumulate(bytes_of(halves), {0, word}, Type::float32, Update::sum);
      window.accumulate(buffer_of(ones), {0, 2 * word}, Type::int64, Update::sum);
    }
    window.unlock_all();
    expect(std::ranges::is_sorted(tickets));
    Numbers all(std::size_t{ranks} * rounds);
    comm.run(Call::allgather(buffer_of(tickets), buffer_of(all), Blocks::equal(rounds * word)));
    std::ranges::sort(all);
    expect(all == counting_from(0, all.size()));

    Numbers right(words, std::int64_t{ranks} * rounds);
    right[1] =
        std::bit_cast<std::int64_t>(std::array{0.5F * ranks * rounds, 1.0F * ranks * rounds});
    expect(comm.rank() != 0 || contents_of(comm, window) == right);
  };
  with_window<TestType>(library_with({{"rma_guard", guard}, {"rma_stripe_bytes", "256"}}), words,
                        {path, shared}, body);
}

ON_EVERY_BACK_END("each update does what its name says, and one compare-and-swap wins") {
  const std::string guard = GENERATE("atomics", "target_lock");
  const auto body = [](Comm& comm, Window& window) {
    const int next = (comm.rank() + 1) % ranks;
    window.lock_all();
    std::int32_t right = 0;
    for (const auto& [update, operand, outcome] : {std::tuple{Update::replace, 12, 12},
                                                   {Update::max, 20, 20},
                                                   {Update::min, -3, -3},
                                                   {Update::sum, 8, 5},
                                                   {Update::bit_xor, 6, 3},
                                                   {Update::no_op, 99, 3},
                                                   {Update::sum, 0, 3}}) {
      std::int32_t before = -1;
      window.get_accumulate(bytes_of(operand), writable_bytes_of(before), {next, word + 4},
                            Type::int32, update);
      window.flush_local(next);
      expect(before == std::exchange(right, outcome));
    }
    std::uint64_t previous = 99;
    window.compare_and_swap(0, comm.rank() + 1, previous, {0, 0});
    window.unlock_all();
    auto winner = static_cast<std::int64_t>(previous == 0 ? comm.rank() + 1 : 0);
    comm.run(Call::allreduce(bytes_of(winner), writable_bytes_of(winner), Type::int64, {}));
    expect(previous == 0 ? winner == comm.rank() + 1 : std::cmp_equal(previous, winner));
    expect(comm.rank() != 0 || contents_of(comm, window).front() == winner);
  };
  with_window<TestType>(library_with({{"rma_guard", guard}}), 2, {any_path()}, body);
}

ON_EVERY_BACK_END("an exclusive lock keeps out both writers and readers") {
  const std::string signals = GENERATE("words", "messages");
  static constexpr int rounds = 25;
  const auto body = [](Comm& comm, Window& window) {
    for (int round = 0; round < rounds; ++round) {
      std::int64_t count = 0;
      window.lock(0, Lock::exclusive);
      window.get(writable_bytes_of(count), {0, 0});
      window.flush(0);
      ++count;
      for (const std::size_t offset : {std::size_t{0}, word}) {
        comm.transport().compute(2us);
        window.put(bytes_of(count), {0, offset});
        window.flush(0);
      }
      window.unlock(0);

      Numbers both(2);
      window.lock(0, Lock::shared);
      window.get(buffer_of(both), {0, 0});
      window.unlock(0);
      expect(both[0] == both[1]);
    }
    // Shared locks are held together, or this would never end.
    comm.barrier();
    window.lock(0, Lock::shared);
    comm.barrier();
    window.unlock(0);
  };
  const auto counts =
      with_window<TestType>(library_with({{"rma_signals", signals}}), 2, {any_path()}, body);
  CHECK(counts.front() == std::to_string(ranks * rounds));
}

ON_EVERY_BACK_END("all strided methods give the same bytes") {
  const Path path = any_path();
  const std::vector<Setting> method = GENERATE(values<std::vector<Setting>>({
      {{"ARMCI_STRIDED_METHOD", "DIRECT"}},
      {{"ARMCI_STRIDED_METHOD", "DIRECT"}, {"ARMCI_RMA_ATOMICITY", "1"}},
      {{"ARMCI_STRIDED_METHOD", "IOV"}, {"ARMCI_IOV_METHOD", "AUTO"}, {"ARMCI_IOV_CHECKS", "1"}},
      {{"ARMCI_STRIDED_METHOD", "IOV"}, {"ARMCI_IOV_METHOD", "CONSRV"}},
      {{"ARMCI_STRIDED_METHOD", "IOV"}, {"ARMCI_IOV_BATCHED_LIMIT", "4"}},
      {{"ARMCI_STRIDED_METHOD", "IOV"}, {"ARMCI_USE_WIN_ALLOCATE", "0"}},
  }));
  CAPTURE(path, method.back().key);
  std::vector<Setting> settings = method;
  settings.push_back({"ARMCI_DEBUG_ALLOC", "1"});
  TestType::run(library_with(settings), ranks, [&](Comm& comm) {
    const Strides strides{2 * word, {{3, 2 * word, 3 * word}, {2, 6 * word, 10 * word}}};
    Armci armci(comm, 19 * word, Content::real, path);
    const Target next{(comm.rank() + 1) % ranks, word};
    Numbers sent = counting_from(1, 12);
    Numbers fetched(12);
    armci.strided({.target = next, .data = buffer_of(sent)}, strides);
    armci.fence(next.rank);
    armci.strided({Operation::Kind::accumulate, Update::sum, Type::int64, next, buffer_of(sent)},
                  strides);
    armci.fence(next.rank);
    armci.strided({.kind = Operation::Kind::get, .target = next, .result = buffer_of(fetched)},
                  strides);
    expect(fetched == Numbers{2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24});
    armci.window().free();
    expect(contents_of(comm, armci.window()) ==
           Numbers{0, 2, 4, 0, 6, 8, 0, 10, 12, 0, 0, 14, 16, 0, 18, 20, 0, 22, 24});
    return std::string();
  });
}

TEMPLATE_TEST_CASE("what MPI forbids is a clear error", "", Simulated, Native) {
  const auto body = [](Comm& comm, Window& window) {
    const auto refuses = [](auto action, std::string_view words) {
      const std::string complaint = complaint_of(action);
      if (complaint.find(words) == std::string::npos) throw RunError("got '{}'", complaint);
    };
    Numbers two(2);
    const Bytes data = buffer_of(two);
    refuses([&] { window.put(data, {1, 0}); }, "accesses rank 1 outside an epoch");
    refuses([&] { window.unlock(1); }, "unlocks rank 1 without holding its lock");
    refuses([&] { window.flush(); }, "flush without holding a lock");
    refuses([&] { window.complete(); }, "complete without start");
    refuses([&] { window.wait(); }, "wait without post");
    window.lock(1, Lock::shared);
    refuses([&] { window.lock(1, Lock::shared); }, "locks rank 1 inside another epoch");
    refuses([&] { window.fence(); }, "fence inside an epoch of another kind");
    refuses([&] { window.get(data, {2, 0}); }, "accesses rank 2 outside an epoch");
    refuses([&] { window.get(data, {ranks, 0}); }, "names rank 4 in a window without it");
    refuses([&] { window.put(data, {1, 17}); },
            "16 bytes at offset 17 of rank 1, outside its window of 32 bytes");
    refuses([&] { window.put(data, {1, SIZE_MAX}); }, "outside its window");
    refuses([&] { window.accumulate(data, {1, 4}, Type::int64, Update::sum); }, "aligned elements");
    const Segments beyond{word, {0, 2 * word}, {0, word}};
    refuses([&] { window.issue({.target = {1, 0}, .data = data, .segments = &beyond}); },
            "beyond its own buffer");
    window.unlock(1);
    window.fence(Window::AfterFence::nothing);
    refuses([&] { window.put(data, {comm.rank(), 0}); }, "outside an epoch");
  };
  with_window<TestType>(library_with(), 4, {}, body);
}

TEMPLATE_TEST_CASE("every queue serves a created window while its rank is in a receive", "",
                   Simulated, Native) {
  const QueueDesign design = GENERATE(from_range(built_in_queues()));
  CAPTURE(design.name);
  TestType::run(library_with({{"queue", std::string(design.name)}}, "mpich-4"), 3, [](Comm& comm) {
    Numbers memory(comm.rank() == 0 ? 5000 : 0);
    const auto window = Window::create(comm, buffer_of(memory));
    Numbers sent = counting_from(1, 5000);
    if (comm.rank() == 1) {
      window->lock(0, Lock::exclusive);
      window->put(buffer_of(sent), {0, 0});
      window->unlock(0);
      comm.send({}, 2, 7);
    } else {
      comm.recv({}, comm.rank() == 0 ? 2 : 1, 7);
      if (comm.rank() == 2) comm.send({}, 0, 7);
    }
    expect(comm.rank() != 0 || memory == sent);
    window->free();
    return std::string();
  });
}

TEMPLATE_TEST_CASE("temporary memory is used again, whatever its content", "", Simulated, Native) {
  const Content content = GENERATE(Content::real, Content::timing_only);
  TestType::run(library_with(), 1, [&](Comm& comm) {
    const std::byte* first = Scratch(comm.endpoint(), 5000, content).data();
    const Scratch again(comm.endpoint(), 6000, content);
    expect(again.data() == first);
    expect(Scratch(comm.endpoint(), 6000, content).data() != first);
    return std::string();
  });
}

TEST_CASE("the registration cache forgets the buffer that was used longest ago") {
  alignas(page_bytes) static std::array<std::byte, 4 * page_bytes> memory;
  const auto pages = [](std::size_t first, std::size_t count) {
    return ConstBytes(memory).subspan(first * page_bytes, count * page_bytes);
  };
  RegistrationCache cache(2);
  CHECK(cache.use(pages(0, 2)) == 2);
  CHECK(cache.use(pages(2, 1)) == 1);
  CHECK(cache.use(pages(1, 1).subspan(8, 8)) == 0);
  CHECK(cache.use(pages(3, 1)) == 1);
  CHECK(cache.use(pages(0, 2)) == 0);
  CHECK(cache.use(pages(2, 1)) == 1);

  RegistrationCache none(0);
  CHECK(none.use(pages(0, 1)) + none.use(pages(0, 1)) == 2);
}

TEST_CASE("each of MVAPICH2's conditions alone takes an operation off the fast path") {
  const OperationProperties usual{8, Epoch::active, false, false, true, true, true};
  const auto path_taken = [](const std::vector<Setting>& settings, OperationProperties now) {
    const Policy policy = library_with(settings, "mvapich2-2.3").one_sided();
    std::string text(name_of(route(policy, {}, now), path_names));
    for (const std::string& line : explain_route(policy, {}, now)) {
      if (line.starts_with("rdma")) text += "; " + line;
    }
    return text;
  };
  const auto with = [&](auto OperationProperties::* field, auto value) {
    OperationProperties changed = usual;
    changed.*field = value;
    return path_taken({}, changed);
  };
  CHECK(path_taken({}, usual) == "rdma; rdma: taken");
  CHECK(with(&OperationProperties::epoch, Epoch::locked) == "rdma; rdma: taken");
  CHECK(path_taken({{"rma_post_flag", "off"}}, usual) == "message; rdma: fails on target_ready");
  CHECK(path_taken({{"rma_fallback", "on"}}, usual) == "message; rdma: fails on no_fallback");
  CHECK(path_taken({{"rma_fast_path", "off"}}, usual) == "message; rdma: fails on enabled");
  CHECK(with(&OperationProperties::epoch, Epoch::lock_pending) ==
        "message; rdma: fails on target_ready");
  CHECK(with(&OperationProperties::bytes, mib) == "message; rdma: fails on small");
  CHECK(with(&OperationProperties::predefined, false) == "message; rdma: fails on predefined");
  CHECK(with(&OperationProperties::put_or_get, false) == "message; rdma: fails on put_or_get");
  CHECK(with(&OperationProperties::same_node, true) == "message; rdma: fails on other_node");
}

}  // namespace
}  // namespace shmsim::test
