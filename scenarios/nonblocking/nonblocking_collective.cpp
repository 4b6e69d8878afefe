#include "shmsim/scenarios/nonblocking/nonblocking_collective.hpp"

#include <algorithm>

namespace shmsim {
namespace {

bool is_open(const Request& request) {
  return request.transfer != nullptr;
}

}  // namespace

class NonblockingCollective::View final : public EndpointWrapper {
 public:
  View(NonblockingCollective& collective, const Comm& comm, int tag)
      : EndpointWrapper(comm.endpoint()),
        collective_(collective),
        context_(comm.group().context()),
        tag_(tag) {
    compute_once = nullptr;
  }

  Request start_send(ConstBytes data, Match to, SendMode /*mode*/) override {
    return EndpointWrapper::start_send(data, {to.peer, tag_, context_}, SendMode::nonblocking);
  }
  Request start_receive(Bytes buffer, Match from) override {
    return EndpointWrapper::start_receive(buffer, {from.peer, tag_, context_});
  }
  Status wait(Request& request) override {
    collective_.pause_for({&request, 1});
    return EndpointWrapper::wait(request);
  }
  std::size_t wait_any(std::span<const Request> requests) override {
    collective_.pause_for(requests);
    return EndpointWrapper::wait_any(requests);
  }
  bool test(Request request) override { return is_complete(request); }

 private:
  NonblockingCollective& collective_;
  std::uint32_t context_;
  int tag_;
};

NonblockingCollective::NonblockingCollective(Comm& comm, int tag, std::function<void(Comm&)> work)
    : endpoint_(comm.endpoint()), fiber_(1, [&, tag, work = std::move(work)](int) {
        fiber_is_alive_ = true;
        try {
          View view(*this, comm, tag);
          Comm own(view, comm.library(), comm.group());
          while (mode_ != Mode::abandoned) {
            work(own);
            done_ = true;
            fiber_.switch_to(sim::Fibers::outside);
          }
        } catch (...) {
          failure_ = std::current_exception();
        }
        done_ = true;
        fiber_is_alive_ = false;
        return sim::Fibers::outside;
      }) {
  endpoint_.add_callback(*this);
}

NonblockingCollective::~NonblockingCollective() {
  mode_ = Mode::abandoned;
  running_ = true;
  if (fiber_is_alive_) fiber_.switch_to(0);
}

void NonblockingCollective::start() {
  mode_ = Mode::background;
  done_ = false;
  resume();
}

void NonblockingCollective::test() {
  if (done_) return;
  if (!can_resume()) {
    // The fiber must not free the request while the endpoint tests it.
    running_ = true;
    endpoint_.test(*std::ranges::find_if(awaited_, is_open));
    running_ = false;
  }
  on_progress();
}

void NonblockingCollective::finish() {
  mode_ = Mode::foreground;
  if (!done_) resume();
}

void NonblockingCollective::on_progress() {
  if (!done_ && !running_ && can_resume()) resume();
}

void NonblockingCollective::resume() {
  running_ = true;
  fiber_.switch_to(0);
  running_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

bool NonblockingCollective::can_resume() const {
  return std::ranges::none_of(awaited_, is_open) ||
         std::ranges::any_of(awaited_, [&](const Request& request) {
           return is_open(request) && endpoint_.is_complete(request);
         });
}

void NonblockingCollective::pause_for(std::span<const Request> requests) {
  awaited_ = requests;
  if (mode_ == Mode::background && !can_resume()) fiber_.switch_to(sim::Fibers::outside);
  if (mode_ == Mode::abandoned) throw Deadlocked{};
}

}  // namespace shmsim
