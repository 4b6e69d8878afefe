#include "shmsim/tools/check/traffic.hpp"

#include <algorithm>
#include <map>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {
namespace {

constexpr int bursts_of_rank = 3;
constexpr std::size_t longest_burst = 12;
constexpr int shortest_lap = 32;
constexpr int longest_checked_lap = 4096;
/// Most messages are at most this long, so that records start at every offset of a ring.
constexpr std::size_t usual_bytes = 80;
/// Each message is a slice of one buffer of noise, and starts at one of this many offsets.
constexpr std::size_t noise_offsets = 1021;
/// The benchmarks' tags are below this.
constexpr int first_traffic_tag = 100;

struct RandomMessage {
  int from;
  int to;
  Extent slice;
};

struct TrafficPattern {
  std::vector<RandomMessage> messages;  ///< In the order in which they are sent.
  std::vector<std::byte> noise;
  Sources sources;

  int tag() const { return first_traffic_tag + static_cast<int>(sources); }
};

std::vector<RandomMessage> draw_messages(const Messaging& messaging, int ranks,
                                         const std::vector<std::size_t>& sizes,
                                         std::mt19937_64& random) {
  std::vector<RandomMessage> messages;
  const auto add_burst = [&](int from, int to, std::size_t count, std::size_t long_one_in) {
    for (; count > 0; --count) {
      const bool is_long = random() % long_one_in == 0;
      const std::size_t bytes = is_long ? sizes[random() % sizes.size()] : random() % usual_bytes;
      messages.push_back({from, to, {random() % noise_offsets, bytes}});
    }
  };
  const auto any_rank = [&] { return static_cast<int>(random() % ranks); };
  const int busiest = any_rank();
  for (int from = 0; from < ranks; ++from) {
    for (int burst = 0; burst < bursts_of_rank; ++burst) {
      const int to = burst == 0 ? busiest : any_rank();
      add_burst(from, to, 1 + random() % longest_burst, 8);
    }
  }
  const int lap = std::clamp(estimated_lap(messaging), shortest_lap, longest_checked_lap);
  add_burst((busiest + 1) % ranks, busiest, 2 * lap + 3, lap / 2);
  std::ranges::shuffle(messages, random);
  return messages;
}

void receive_traffic(Comm& comm, const TrafficPattern& pattern) {
  // By sender, with the next message last.
  std::map<int, std::vector<Extent>> due;
  for (const auto& message : pattern.messages) {
    if (message.to == comm.rank()) due[message.from].push_back(message.slice);
  }
  for (auto& [from, slices] : due) std::ranges::reverse(slices);
  const Scratch buffer(comm.endpoint(), pattern.noise.size(), Content::real);
  std::vector<std::byte> arrived;
  while (!due.empty()) {
    const int from = pattern.sources == Sources::any ? any_source : due.rbegin()->first;
    const Status status = comm.wait_for_status(comm.irecv(buffer, from, pattern.tag()));
    arrived.resize(status.bytes);
    comm.copy(arrived, buffer.first(status.bytes));
    // The tracker has made sure that the message was sent.
    std::vector<Extent>& slices = due.at(status.source);
    if (!std::ranges::equal(arrived, slices.back().of(ConstBytes(pattern.noise)))) {
      throw WrongResult(fmt::format("a message of {} bytes from rank {} is wrong or out of order",
                                    slices.back().bytes, status.source));
    }
    slices.pop_back();
    if (slices.empty()) due.erase(status.source);
  }
}

void exchange_traffic(Comm& comm, const TrafficPattern& pattern) {
  const Scratch noise(comm.endpoint(), pattern.noise.size(), Content::real);
  comm.copy(noise, pattern.noise);
  Requests sends;
  for (const auto& [from, to, slice] : pattern.messages) {
    if (from == comm.rank()) sends.push_back(comm.isend(slice.of(Bytes(noise)), to, pattern.tag()));
  }
  receive_traffic(comm, pattern);
  comm.wait_all(sends);
}

}  // namespace

CheckedCall draw_traffic(const Messaging& messaging, int ranks,
                         const std::vector<std::size_t>& sizes, Sources sources,
                         std::mt19937_64& random) {
  TrafficPattern pattern{.messages = draw_messages(messaging, ranks, sizes, random),
                         .sources = sources};
  std::size_t noise_bytes = 0;
  std::size_t work_bytes = 0;  // Even an empty message counts, as the work of this many bytes.
  for (const RandomMessage& message : pattern.messages) {
    noise_bytes = std::max(noise_bytes, message.slice.end());
    work_bytes += message.slice.bytes + usual_bytes;
  }
  pattern.noise.resize(noise_bytes);
  std::ranges::generate(pattern.noise, [&] { return static_cast<std::byte>(random()); });
  std::string description = fmt::format(
      "{} messages of random sizes between random ranks, received from {}", pattern.messages.size(),
      sources == Sources::any ? "any rank" : "one rank at a time");
  return {std::move(description), work_bytes, [pattern = std::move(pattern)](Comm& comm) {
            exchange_traffic(comm, pattern);
            return true;
          }};
}

}  // namespace shmsim
