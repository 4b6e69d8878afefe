// An endpoint that supports windows. It serves other ranks' one-sided requests during any call.
#pragma once

#include <memory>

#include <boost/intrusive/slist.hpp>

#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim {

namespace rma {
class Hardware;
}  // namespace rma

/// A callback that runs whenever the endpoint makes progress on messages.
class Service : public boost::intrusive::slist_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  virtual ~Service() = default;

  /// May start sends and receives, but must wait only for requests that are already complete.
  virtual void serve() = 0;
};

using Services = boost::intrusive::slist<Service, boost::intrusive::constant_time_size<false>>;

class ServingEndpoint : public Endpoint {
 public:
  /// Registers the service until it is destroyed.
  virtual void add(Service& service) = 0;
  /// As `test`, but makes no progress.
  virtual bool is_complete(Request request) const = 0;
  /// Cancels a receive and empties its request. Its buffer is not written afterwards.
  virtual void cancel(Request& request) = 0;
  virtual std::unique_ptr<rma::Hardware> hardware() = 0;
};

}  // namespace shmsim
