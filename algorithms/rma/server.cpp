#include "shmsim/algorithms/rma/server.hpp"

#include <algorithm>

namespace shmsim::rma {

Server::Server(Comm& comm, ServingEndpoint& endpoint, const Policy& policy, Bytes memory,
               Executor& executor)
    : comm_(comm), endpoint_(endpoint), policy_(policy), memory_(memory), executor_(executor) {
  await_parcel();
  endpoint_.add(*this);
}

Server::~Server() {
  endpoint_.cancel(parcel_arrival_);
}

void Server::serve() {
  const auto is_complete = [&](Request request) { return endpoint_.is_complete(request); };
  while (is_complete(parcel_arrival_)) {
    if (parcel_arrival_.transfer != nullptr) open_parcel();
    if (!std::ranges::all_of(body_arrivals_, is_complete)) break;
    comm_.wait_all(body_arrivals_);
    if (parcel_.header.subject == Parcel::Subject::operation) carry_out();
    await_parcel();
  }
  while (!replies_.empty() && is_complete(replies_.front().sending)) {
    comm_.wait(replies_.front().sending);
    replies_.pop_front();
  }
}

void Server::poll() {
  std::uint64_t before = 0;
  do {
    before = parcels_;
    comm_.test(body_arrivals_.empty() ? parcel_arrival_ : body_arrivals_.back());
  } while (parcels_ > before);
}

void Server::settle() {
  while (!replies_.empty()) {
    // Unlike `wait`, `test` does not free the request, which `serve` may use in the meantime.
    comm_.test(replies_.front().sending);
    serve();
  }
}

void Server::await_parcel() {
  parcel_arrival_ = comm_.irecv(writable_bytes_of(parcel_), any_source, parcel_tag);
}

void Server::open_parcel() {
  origin_ = comm_.wait_for_status(std::exchange(parcel_arrival_, {})).source;
  ++parcels_;
  endpoint_.charge(policy_.operation);
  const Parcel::Header& header = parcel_.header;
  if (header.subject == Parcel::Subject::lock) applicants_.push_back({origin_, header.lock});
  if (header.subject == Parcel::Subject::unlock) {
    --holders_;
    replies_.emplace_back().sending = comm_.isend({}, origin_, grant_tag);
  }
  if (header.subject != Parcel::Subject::operation) return grant_locks();

  const auto await = [&](Bytes room) {
    body_arrivals_.push_back(comm_.irecv(room, origin_, body_tag));
  };
  segments_.at_target.resize(parcel_.segments());
  if (segments_.count() > 0) await(std::as_writable_bytes(std::span(segments_.at_target)));
  if (!header.has_data || parcel_.holds_data()) return;
  await(is_plain(Operation::Kind::put)
            ? in_window()
            : staged_.emplace(endpoint_, header.bytes, endpoint_.content(memory_.data())));
}

// A contiguous put or get moves directly into or out of the window, without a staging buffer.
void Server::carry_out() {
  const Parcel::Header& header = parcel_.header;
  Reply& reply = replies_.emplace_back();
  Operation operation{header.kind, header.update, header.type, {comm_.rank(), header.offset}};
  operation.data = staged_ ? *staged_ : parcel_.data();
  if (header.compares) operation.expected = header.detail;
  if (const std::size_t count = segments_.count(); count > 0) {
    segments_.bytes = header.bytes / count;
    segments_.at_origin.resize(count);
    for (std::size_t index = 0; index < count; ++index) {
      segments_.at_origin[index] = index * segments_.bytes;
    }
    operation.segments = &segments_;
  }

  if (is_plain(Operation::Kind::get)) {
    operation.result = in_window();
  } else if (!is_plain(Operation::Kind::put) || parcel_.holds_data()) {
    if (header.fetches) {
      operation.result =
          reply.result.emplace(endpoint_, header.bytes, endpoint_.content(memory_.data()));
    }
    executor_.execute(operation, Path::direct);
  }
  staged_.reset();
  reply.sending = comm_.isend(operation.result, origin_, reply_tag);
}

// First come, first served.
void Server::grant_locks() {
  while (!applicants_.empty()) {
    const auto [rank, lock] = applicants_.front();
    if (holders_ > 0 && (held_ == Lock::exclusive || lock == Lock::exclusive)) return;
    applicants_.pop_front();
    ++holders_;
    held_ = lock;
    replies_.emplace_back().sending = comm_.isend({}, rank, grant_tag);
  }
}

}  // namespace shmsim::rma
