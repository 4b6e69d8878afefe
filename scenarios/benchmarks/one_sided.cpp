#include "shmsim/scenarios/benchmarks/one_sided.hpp"

#include <algorithm>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::one_sided {
namespace {

/// Each rank of a window stores the location of every other rank's memory, hence this limit.
constexpr int max_window_ranks = 4096;

}  // namespace

WindowEpochs::WindowEpochs(Comm& comm, const Benchmark& benchmark, std::size_t bytes,
                           Content content, std::vector<int> targets, std::vector<int> origins)
    : sync_(word_in<Sync>(benchmark, sync)),
      targets_(std::move(targets)),
      origins_(std::move(origins)) {
  if (targets_.size() == 1) only_target_ = targets_.front();
  const rma::Hints hints{benchmark.path};
  if (word_in<Flavor>(benchmark, window_flavor) == Flavor::allocate) {
    window_ = rma::Window::allocate(comm, bytes, content, hints);
  } else {
    private_memory_.emplace(comm.endpoint(), bytes, content);
    window_ = rma::Window::create(comm, *private_memory_, hints);
  }
  if (sync_ == Sync::fence) window_->fence();
  if (sync_ == Sync::flush) window_->lock_all(rma::Window::LockCheck::unchecked);
}

void WindowEpochs::open() {
  if (sync_ == Sync::pscw) {
    window_->post(origins_);
    window_->start(targets_);
  } else if (sync_ == Sync::lock) {
    for (const int target : targets_) window_->lock(target, rma::Lock::shared);
  }
}

void WindowEpochs::close() {
  switch (sync_) {
    case Sync::flush: window_->flush(only_target_); break;
    case Sync::lock:
      for (const int target : targets_) window_->unlock(target);
      break;
    case Sync::fence: window_->fence(); break;
    case Sync::pscw:
      window_->complete();
      window_->wait();
      break;
  }
}

void OneSidedOp::validate(const Benchmark& benchmark, int ranks) const {
  if (const int active = active_ranks(benchmark, ranks); ranks < 2 || active > max_window_ranks) {
    throw InputError("--ranks: {} takes from 2 to {} ranks, not {}", name(), max_window_ranks,
                     ranks);
  }
  if (benchmark.buffers == Buffers::cold) {
    throw InputError("--buffers: {} takes reused or rewritten, not cold", name());
  }
}

// If there are targets both on this node and on others, the remote ones dominate the time, so their
// path gives the name.
ExecutedAlgorithm OneSidedOp::executed(const Benchmark& benchmark, const Library& library,
                                       const std::vector<CallDetails>& details) const {
  ExecutedAlgorithm ran{std::string(name_of(rma::Path::direct, rma::path_names))};
  for (const std::size_t remote : {0, 1}) {
    const auto origin = std::ranges::find_if(
        details, [&](const CallDetails& one) { return one.operations[remote].has_value(); });
    if (origin == details.end()) continue;
    const rma::OperationProperties& last = *origin->operations[remote];
    ran.name = name_of(rma::route(library.one_sided(), benchmark.path, last), rma::path_names);
    ran.reasons.push_back(
        fmt::format("{} to a target on {} node", ran.name, remote == 1 ? "another" : "the same"));
    for (const std::string& line : rma::explain_route(library.one_sided(), benchmark.path, last)) {
      ran.reasons.push_back("  " + line);
    }
  }
  return ran;
}

}  // namespace shmsim::one_sided
