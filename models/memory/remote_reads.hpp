// Whether some data have a reader in another socket than their writer's.
//
// On Intel's Xeons such a read sends a dirty line back to its home, and the other readers wait for
// that (Katevenis, Ploumidis and Marazakis, ICPP 2023). Those readers start a little sooner than
// the remote one, so the writer's previous data tell whether it will come.
#pragma once

namespace shmsim {

class RemoteReads {
 public:
  bool any() const { return of_current_ || of_previous_; }

  void add() { of_current_ = true; }
  void on_write(bool by_same_writer) {
    of_previous_ = of_current_ && by_same_writer;
    of_current_ = false;
  }

 private:
  bool of_current_ : 1 = false;
  bool of_previous_ : 1 = false;
};

}  // namespace shmsim
