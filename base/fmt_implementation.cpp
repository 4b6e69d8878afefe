// Compiles fmt's implementation from its headers, once. shmsim then needs no fmt library, and its
// other files avoid FMT_HEADER_ONLY, with which each would compile the implementation again.
#include <fmt/format-inl.h>

// Other files see only the declarations of these templates.
namespace fmt::detail {

template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;

}  // namespace fmt::detail
