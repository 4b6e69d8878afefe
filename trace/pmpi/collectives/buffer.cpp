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

void Buffer::stage_whole(MPI_Count count) {
  stage({{0, static_cast<std::size_t>(count)}});
}

void Buffer::stage(std::vector<Run> runs) {
  staging_ =
      std::make_unique<Staging>(Staging{std::move(runs), std::vector<std::byte>(bytes_.size())});
  bytes_ = staging_->bytes;
}

void Buffer::convert_runs(Direction direction) {
  Bytes rest = bytes_;
  for (const auto& [first, count] : staging_->runs) {
    convert(direction, {address_, type_, first, count}, rest.first(count * element_bytes_));
    rest = rest.subspan(count * element_bytes_);
  }
}

}  // namespace shmsim::pmpi
