#include "operations.hpp"

#include <algorithm>
#include <bit>

#include "datatypes.hpp"
#include "library_bugs.hpp"

namespace random_calls {
namespace {

using Kind = Operation::Kind;

constexpr int period = 251;

std::vector<Kind> operations_of(Category category) {
  using enum Kind;
  switch (category) {
    case Category::c_integer: return {sum, sum, prod, min, max, land, lor, lxor, band, bor, bxor};
    case Category::other_integer: return {sum, sum, prod, min, max, band, bor, bxor};
    case Category::real: return {sum, sum, prod, min, max};
    case Category::complex: return {sum, prod};
    case Category::logical: return {land, lor, lxor};
    case Category::byte: return {band, bor, bxor};
    case Category::pair: return {minloc, maxloc};
    case Category::text: break;
  }
  return {};
}

/// A number that the field can hold, with `spare_bits` left for carries.
std::int64_t draw_number(const Field& field, int spare_bits, Random& random) {
  const int digits = std::max(std::min(field.digits, field.is_signed ? 63 : 64) - spare_bits, 0);
  const auto number = static_cast<std::int64_t>(digits == 0 ? 0 : random.bits() >> (64 - digits));
  return field.is_signed && random.one_in(2) ? -number : number;
}

Value draw_fields(const Element& element, int spare_bits, Random& random) {
  if (element.category == Category::logical) return {random.below(2)};
  Value value{};
  for (std::size_t i = 0; const Field& field : element.fields) {
    value.at(i++) = draw_number(field, spare_bits, random);
  }
  return value;
}

/// Each bit is set in about one of `ranks` draws, so that an AND or an OR of all is not constant.
std::int64_t sparse_bits(int ranks, Random& random) {
  std::uint64_t bits = random.bits();
  for (int odds = 2; odds < ranks; odds *= 2) bits &= random.bits();
  return static_cast<std::int64_t>(bits);
}

std::uint32_t add_with_one(std::uint32_t a, std::uint32_t b) {
  return a + b + 1;
}

/// Composes two maps x -> m x + c modulo 2^16. A word has m in its upper half and c in its lower.
std::uint32_t compose(std::uint32_t a, std::uint32_t b) {
  return ((a >> 16) * (b >> 16) << 16) | (((a >> 16) * b + a) & 0xffff);
}

template <auto function>
// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature.
void user_function(void* in, void* in_out, int* count, MPI_Datatype* handle) {
  const TypeMap& map = type_map_of(*handle);
  const auto* const left = static_cast<const std::uint32_t*>(in);
  auto* const right = static_cast<std::uint32_t*>(in_out);
  for (int i = 0; i < *count * map.elements(); ++i) {
    const std::ptrdiff_t at = map.position(i);
    right[at] = function(left[at], right[at]);
  }
}

template <auto function>
MPI_Op user_operation(bool commutes) {
  static MPI_Op op = MPI_OP_NULL;
  if (op == MPI_OP_NULL) MPI_Op_create(user_function<function>, commutes ? 1 : 0, &op);
  return op;
}

}  // namespace

Values draw_values(const Element& element, int length, Random random) {
  Values values(std::min(length, period));
  for (Value& value : values) value = draw_fields(element, 0, random);
  return values;
}

Operation Operation::draw(Random& random, bool noncommutative) {
  if (random.one_in(3)) {
    const bool commutes = random.one_in(3) || !noncommutative;
    return {commutes ? Kind::user_commutative : Kind::user_noncommutative, word_element()};
  }
  for (;;) {
    const Element& element = draw_element(random);
    const std::vector<Kind> kinds = operations_of(element.category);
    if (!kinds.empty()) return {random.pick(kinds), element};
  }
}

MPI_Op Operation::handle() const {
  if (kind_ == Kind::user_commutative) return user_operation<add_with_one>(true);
  if (kind_ == Kind::user_noncommutative) return user_operation<compose>(false);
  const std::array handles{MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                           MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
  return handles.at(static_cast<std::size_t>(kind_));
}

std::string Operation::name() const {
  if (kind_ == Kind::user_commutative) return "a commutative user operation";
  if (kind_ == Kind::user_noncommutative) return "a non-commutative user operation";
  constexpr std::array names{"SUM",  "PROD", "MIN", "MAX",  "LAND",   "LOR",
                             "LXOR", "BAND", "BOR", "BXOR", "MINLOC", "MAXLOC"};
  return std::string("MPI_") + names.at(static_cast<std::size_t>(kind_));
}

Values Operation::draw_operand(int length, int rank, int ranks, Random random) const {
  Values values(std::min(length, period));
  // At most three factors of a product exceed 1, so that it fits in a signed char.
  for (int i = 0; Value & value : values)
    value = draw_value((rank + i++) % ranks < 3, ranks, random);
  return values;
}

Value Operation::draw_value(bool may_grow, int ranks, Random& random) const {
  const Field& field = element_->fields.front();
  const std::int64_t truth = element_->category == Category::logical ? 1 : 1 + random.below(100);
  switch (kind_) {
    using enum Kind;
    case sum:
      return draw_fields(*element_, static_cast<int>(std::bit_width(unsigned(ranks))), random);
    case prod: {
      std::int64_t factor = may_grow ? 2 + random.below(4) : 1;
      if (field.is_signed && random.one_in(2)) factor = -factor;
      const bool imaginary = element_->category == Category::complex && random.one_in(2);
      return imaginary ? Value{0, factor} : Value{factor, 0};
    }
    case min:
    case max:
      if (!bugs::mistakes_sign(element_->type, field.is_signed))
        return draw_fields(*element_, 0, random);
      return {std::abs(draw_number(field, 1, random))};
    case land: return {random.one_in(ranks + 1) ? 0 : truth};
    case lor: return {random.one_in(ranks + 1) ? truth : 0};
    case lxor: return {random.one_in(2) ? truth : 0};
    case band: return {~sparse_bits(ranks, random)};
    case bor: return {sparse_bits(ranks, random)};
    case minloc:
    case maxloc: return {random.below(5) - 2, random.below(1000)};  // Ties are common.
    case user_noncommutative:
      return {static_cast<std::uint32_t>(random.bits()) | 0x10000};  // m is odd.
    default: return draw_fields(*element_, 0, random);
  }
}

void Operation::accumulate(Values& left, const Values& right) const {
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = combine(left[i], right[i]);
}

Value Operation::combine(Value a, Value b) const {
  const auto low_word = [](Value value) { return static_cast<std::uint32_t>(value[0]); };
  const auto bits = [](Value value) { return static_cast<std::uint64_t>(value[0]); };
  const bool less = element_->fields.front().is_signed ? a[0] < b[0] : bits(a) < bits(b);
  const Value tie{a[0], std::min(a[1], b[1])};
  switch (kind_) {
    using enum Kind;
    case sum: return {static_cast<std::int64_t>(bits(a) + bits(b)), a[1] + b[1]};
    case prod: return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
    case minloc:
      if (a[0] == b[0]) return tie;
      [[fallthrough]];
    case min: return less ? a : b;
    case maxloc:
      if (a[0] == b[0]) return tie;
      [[fallthrough]];
    case max: return less ? b : a;
    case land: return {a[0] != 0 && b[0] != 0 ? 1 : 0};
    case lor: return {a[0] != 0 || b[0] != 0 ? 1 : 0};
    case lxor: return {(a[0] != 0) != (b[0] != 0) ? 1 : 0};
    case band: return {a[0] & b[0]};
    case bor: return {a[0] | b[0]};
    case bxor: return {a[0] ^ b[0]};
    case user_commutative: return {add_with_one(low_word(a), low_word(b))};
    case user_noncommutative: return {compose(low_word(a), low_word(b))};
  }
  return {};
}

}  // namespace random_calls
