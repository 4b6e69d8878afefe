#include "shmsim/tools/place/exchange.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

constexpr double longest_message = 1 * mib;

using Sizes = std::vector<std::vector<std::size_t>>;

class ExchangePlan final : public Plan {
 public:
  ExchangePlan(Comm& comm, const Sizes& bytes) : comm_(comm), bytes_(bytes) {}

  void run(const Call& call) override {
    const int rank = comm_.rank();
    const int size = comm_.size();
    Requests requests;
    for (int hop = 1; hop < size; ++hop) {
      const int from = (rank - hop + size) % size;
      const std::size_t bytes = bytes_[from][rank];
      if (bytes > 0) requests.push_back(comm_.irecv(call.out_block(from).first(bytes), from));
    }
    for (int hop = 1; hop < size; ++hop) {
      const int to = (rank + hop) % size;
      const std::size_t bytes = bytes_[rank][to];
      if (bytes > 0) requests.push_back(comm_.isend(call.in_block(to).first(bytes), to));
    }
    comm_.wait_all(requests);
  }

 private:
  Comm& comm_;
  const Sizes& bytes_;
};

}  // namespace

MatrixExchange::MatrixExchange(const TrafficMatrix& traffic)
    : algorithm_{Collective::alltoall, "matrix", "The messages of a communication matrix",
                 PlanFactory([this](Comm& comm, const Arguments&) {
                   return std::make_unique<ExchangePlan>(comm, bytes_);
                 })} {
  TrafficMatrix apart = traffic;
  double most = 0;
  for (std::size_t rank = 0; rank < apart.size(); ++rank) {
    apart[rank][rank] = 0;
    most = std::max(most, std::ranges::max(apart[rank]));
  }
  if (most == 0) throw InputError("no rank sends anything to another");
  divisor_ = std::max(1.0, most / longest_message);

  const auto whole = [&](double bytes) {
    return static_cast<std::size_t>(std::ceil(bytes / divisor_));
  };
  largest_bytes_ = whole(most);
  for (const std::vector<double>& sent : apart) {
    std::ranges::transform(sent, std::back_inserter(bytes_.emplace_back()), whole);
  }
}

}  // namespace shmsim
