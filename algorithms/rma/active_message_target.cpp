#include "shmsim/algorithms/rma/active_message_target.hpp"

#include <algorithm>

namespace shmsim::rma {

ActiveMessageTarget::ActiveMessageTarget(Comm& comm, const Policy& policy, Bytes memory,
                                         Executor& executor)
    : comm_(comm),
      endpoint_(comm.endpoint()),
      policy_(policy),
      memory_(memory),
      executor_(executor) {
  await_request();
  endpoint_.add_callback(*this);
}

ActiveMessageTarget::~ActiveMessageTarget() {
  endpoint_.cancel(header_arrival_);
}

void ActiveMessageTarget::on_progress() {
  const auto is_complete = [&](Request request) { return endpoint_.is_complete(request); };
  while (is_complete(header_arrival_)) {
    if (header_arrival_.transfer != nullptr) read_request();
    if (!std::ranges::all_of(body_arrivals_, is_complete)) break;
    comm_.wait_all(body_arrivals_);
    if (request_.header.subject == ActiveMessage::Subject::operation) execute();
    await_request();
  }
  while (!replies_.empty() && is_complete(replies_.front().sending)) {
    comm_.wait(replies_.front().sending);
    replies_.pop_front();
  }
}

void ActiveMessageTarget::poll() {
  std::uint64_t before = 0;
  do {
    before = requests_received_;
    comm_.test(body_arrivals_.empty() ? header_arrival_ : body_arrivals_.back());
  } while (requests_received_ > before);
}

void ActiveMessageTarget::flush_replies() {
  while (!replies_.empty()) {
    // Unlike `wait`, `test` does not free the request, which `on_progress` may use in the meantime.
    comm_.test(replies_.front().sending);
    on_progress();
  }
}

void ActiveMessageTarget::await_request() {
  header_arrival_ = comm_.irecv(writable_bytes_of(request_), any_source, request_tag);
}

void ActiveMessageTarget::read_request() {
  origin_ = comm_.wait_for_status(std::exchange(header_arrival_, {})).source;
  ++requests_received_;
  endpoint_.transport().charge(policy_.operation);
  const ActiveMessage::Header& header = request_.header;
  if (header.subject == ActiveMessage::Subject::lock)
    lock_requests_.push_back({origin_, header.lock});
  if (header.subject == ActiveMessage::Subject::unlock) {
    --holders_;
    replies_.emplace_back().sending = comm_.isend({}, origin_, grant_tag);
  }
  if (header.subject != ActiveMessage::Subject::operation) return grant_locks();

  const auto await = [&](Bytes buffer) {
    body_arrivals_.push_back(comm_.irecv(buffer, origin_, body_tag));
  };
  segments_.at_target.resize(request_.segments());
  if (segments_.count() > 0) await(std::as_writable_bytes(std::span(segments_.at_target)));
  if (!header.has_data || request_.holds_data()) return;
  await(is_plain(Operation::Kind::put)
            ? in_window()
            : staged_.emplace(endpoint_, header.bytes,
                              endpoint_.transport().content(memory_.data())));
}

// A contiguous put or get moves directly into or out of the window, without a staging buffer.
void ActiveMessageTarget::execute() {
  const ActiveMessage::Header& header = request_.header;
  Reply& reply = replies_.emplace_back();
  Operation operation{header.kind, header.update, header.type, {comm_.rank(), header.offset}};
  operation.data = staged_ ? *staged_ : request_.data();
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
  } else if (!is_plain(Operation::Kind::put) || request_.holds_data()) {
    if (header.fetches) {
      operation.result = reply.result.emplace(endpoint_, header.bytes,
                                              endpoint_.transport().content(memory_.data()));
    }
    executor_.execute(operation, Path::direct);
  }
  staged_.reset();
  reply.sending = comm_.isend(operation.result, origin_, reply_tag);
}

// First come, first served.
void ActiveMessageTarget::grant_locks() {
  while (!lock_requests_.empty()) {
    const auto [rank, lock] = lock_requests_.front();
    if (holders_ > 0 && (held_ == Lock::exclusive || lock == Lock::exclusive)) return;
    lock_requests_.pop_front();
    ++holders_;
    held_ = lock;
    replies_.emplace_back().sending = comm_.isend({}, rank, grant_tag);
  }
}

}  // namespace shmsim::rma
