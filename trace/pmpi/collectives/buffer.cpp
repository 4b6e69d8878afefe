#include "buffer.hpp"

namespace shmsim::pmpi {

void refuse_argument() {
  throw InvalidArgument();
}

Layout Buffer::ask_about_type() {
  require(type_ != MPI_DATATYPE_NULL);
  element_bytes_ = bytes_in(1, type_);
  const Layout layout = layout_of(type_);
  if (layout == Layout::predefined) {
    last_predefined_type = type_;
    last_predefined_bytes = element_bytes_;
  }
  return layout;
}

void Buffer::stage(std::vector<Run> runs) {
  runs_ = std::move(runs);
  staged_.resize(bytes_.size());
  bytes_ = staged_;
}

void Buffer::convert_runs(Direction direction) {
  Bytes rest = bytes_;
  for (const auto& [first, count] : runs_) {
    convert(direction, {address_, type_, first, count}, rest.first(count * element_bytes_));
    rest = rest.subspan(count * element_bytes_);
  }
}

}  // namespace shmsim::pmpi
