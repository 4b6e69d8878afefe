#include "shmsim/tools/replay/strand.hpp"

#include <algorithm>

namespace shmsim {

class Strand::View final : public Endpoint {
 public:
  View(Strand& strand, const Comm& comm, int tag)
      : strand_(strand),
        real_(strand.endpoint_),
        group_(comm.group()),
        rank_(comm.rank()),
        tag_(tag) {}

  Request start_send(ConstBytes data, Match to, SendMode /*mode*/) override {
    return real_.start_send(data, translated(to), SendMode::nonblocking);
  }
  Request start_receive(Bytes room, Match from) override {
    return real_.start_receive(room, translated(from));
  }
  Status wait(Request& request) override {
    strand_.pause_for({&request, 1});
    Status status = real_.wait(request);
    if (status.source != any_source) status.source = group_.member(status.source);
    return status;
  }
  std::size_t wait_any(std::span<const Request> requests) override {
    strand_.pause_for(requests);
    return real_.wait_any(requests);
  }
  bool test(Request request) override { return real_.is_complete(request); }
  int rank() const override { return rank_; }
  int size() const override { return group_.size(); }
  Location location(int rank) const override { return real_.location(group_.job_rank(rank)); }

  Instant now() override { return real_.now(); }
  Bytes allocate(std::size_t bytes, Content content) override {
    return real_.allocate(bytes, content);
  }
  void deallocate(Bytes block) override { real_.deallocate(block); }
  Content content(const std::byte* address) const override { return real_.content(address); }
  void copy(std::byte* to, ConstBytes from) override { real_.copy(to, from); }
  void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
               const Reduction& reduction) override {
    real_.combine(to, left, right, type, reduction);
  }
  void compute(Duration duration) override { real_.compute(duration); }
  void charge(Cycles cycles) override { real_.charge(cycles); }
  bool uses_cma() const override { return real_.uses_cma(); }
  Bytes allocate_scratch(std::size_t bytes, Content content) override {
    return real_.allocate_scratch(bytes, content);
  }
  void free_scratch(Bytes block) override { real_.free_scratch(block); }

 private:
  Match translated(const Match& match) const {
    return {match.peer == any_source ? any_source : group_.job_rank(match.peer), tag_,
            group_.context()};
  }

  Strand& strand_;
  ServingEndpoint& real_;
  Group group_;
  int rank_;
  int tag_;
};

namespace {

/// These tags lie far below those of blocking collectives and of windows.
int tag_of(std::uint64_t number) {
  constexpr int tags = 1 << 29;
  return -tags - static_cast<int>(number % tags);
}

}  // namespace

Strand::Strand(Comm& comm, const Library& library, std::uint64_t number,
               std::function<void(Comm&)> work)
    : endpoint_(dynamic_cast<ServingEndpoint&>(comm.endpoint())),
      fiber_(1, [&, number, work = std::move(work)](int) {
        try {
          View view(*this, comm, tag_of(number));
          Comm own(view, library);
          work(own);
        } catch (...) {
          failure_ = std::current_exception();
        }
        done_ = true;
        return sim::Fibers::outside;
      }) {
  resume();
  endpoint_.add(*this);
}

Strand::~Strand() {
  mode_ = Mode::abandoned;
  if (!done_) fiber_.switch_to(0);
}

void Strand::finish() {
  mode_ = Mode::foreground;
  if (!done_) resume();
}

void Strand::serve() {
  if (!done_ && !running_ && can_go_on()) resume();
}

void Strand::resume() {
  running_ = true;
  fiber_.switch_to(0);
  running_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

bool Strand::can_go_on() const {
  const auto is_open = [](const Request& request) { return request.transfer != nullptr; };
  return std::ranges::none_of(awaited_, is_open) ||
         std::ranges::any_of(awaited_, [&](const Request& request) {
           return is_open(request) && endpoint_.is_complete(request);
         });
}

void Strand::pause_for(std::span<const Request> requests) {
  awaited_ = requests;
  if (mode_ == Mode::background && !can_go_on()) fiber_.switch_to(sim::Fibers::outside);
  if (mode_ == Mode::abandoned) throw Deadlocked{};
}

}  // namespace shmsim
