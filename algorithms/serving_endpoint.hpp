// An endpoint that can hold windows, and serves other ranks' requests whichever call it is in.
#pragma once

#include <memory>

#include <boost/intrusive/slist.hpp>

#include "shmsim/algorithms/endpoint.hpp"

namespace shmsim {

namespace rma {
class Hardware;
}  // namespace rma

/// Work that goes on whenever messages move.
class Service : public boost::intrusive::slist_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  virtual ~Service() = default;

  /// May start messages, but waits only for those that are complete.
  virtual void serve() = 0;
};

using Services = boost::intrusive::slist<Service, boost::intrusive::constant_time_size<false>>;

class ServingEndpoint : public Endpoint {
 public:
  /// For as long as the service exists.
  virtual void add(Service& service) = 0;
  /// As `test`, but makes no progress.
  virtual bool is_complete(Request request) const = 0;
  /// Empties the request of a receive, whose room is not written from then on.
  virtual void cancel(Request& request) = 0;
  virtual std::unique_ptr<rma::Hardware> hardware() = 0;
};

}  // namespace shmsim
