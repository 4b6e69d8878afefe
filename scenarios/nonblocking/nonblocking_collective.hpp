// A non-blocking collective. It runs blocking code on a second fiber, which shares its
// rank's clock.
//
// The fiber resumes whenever the rank makes progress on messages, and runs until it would block. It
// uses a view of the rank's endpoint in which all messages have one tag and the communicator's
// context.
#pragma once

#include <exception>
#include <functional>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/sim/kernel/fibers.hpp"

namespace shmsim {

class NonblockingCollective final : private ProgressCallback {
 public:
  /// `work` can pause only where it waits for messages. No other collective in progress on `comm`
  /// may have this tag.
  NonblockingCollective(Comm& comm, int tag, std::function<void(Comm&)> work);
  ~NonblockingCollective() override;

  /// Runs the work until it would block. Once it is done, it can be started again.
  void start();
  /// Makes progress once, as MPI_Test does.
  void test();
  /// Blocks until the work is done.
  void finish();

 private:
  class View;
  enum class Mode : std::uint8_t { background, foreground, abandoned };

  void on_progress() override;
  void resume();
  bool can_resume() const;
  /// Called on the fiber. In the background, it suspends the fiber until a request is complete.
  void pause_for(std::span<const Request> requests);

  Endpoint& endpoint_;
  Mode mode_ = Mode::background;
  bool running_ = false;
  bool done_ = true;
  bool fiber_is_alive_ = false;
  std::span<const Request> awaited_;
  std::exception_ptr failure_;
  sim::Fibers fiber_;
};

}  // namespace shmsim
