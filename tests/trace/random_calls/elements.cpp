#include "elements.hpp"

#include <cstring>
#include <limits>

namespace random_calls {
namespace {

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
Field field(std::size_t offset) {
  return {offset,
          sizeof(T),
          std::numeric_limits<T>::digits,
          std::numeric_limits<T>::is_signed,
          [](std::byte* to, std::int64_t value) {
            const auto converted = static_cast<T>(value);
            std::memcpy(to, &converted, sizeof converted);
          },
          [](const std::byte* a, const std::byte* b) { return load<T>(a) == load<T>(b); }};
}

template <class T>
Element element(const char* name, MPI_Datatype type, Category category) {
  return {name, type, category, sizeof(T), {field<T>(0)}};
}

template <class First, class Second>
Element element(const char* name, MPI_Datatype type, Category category) {
  struct Both {
    First first;
    Second second;
  };
  return {
      name, type, category, sizeof(Both), {field<First>(0), field<Second>(offsetof(Both, second))}};
}

#define ELEMENT(type, category, ...) element<__VA_ARGS__>(#type, type, Category::category)

/// Half of all calls use one of the first few types, since programs mostly use those.
constexpr int common_elements = 6;

/// Fortran's types are those of gfortran's defaults.
std::vector<Element> list_elements() {
  std::vector elements{
      ELEMENT(MPI_INT, c_integer, int),
      ELEMENT(MPI_FLOAT, real, float),
      ELEMENT(MPI_DOUBLE, real, double),
      ELEMENT(MPI_BYTE, byte, unsigned char),
      ELEMENT(MPI_INTEGER, other_integer, std::int32_t),
      ELEMENT(MPI_DOUBLE_PRECISION, real, double),
      ELEMENT(MPI_CHAR, text, char),
      ELEMENT(MPI_WCHAR, text, wchar_t),
      ELEMENT(MPI_CHARACTER, text, char),
      ELEMENT(MPI_SIGNED_CHAR, c_integer, signed char),
      ELEMENT(MPI_UNSIGNED_CHAR, c_integer, unsigned char),
      ELEMENT(MPI_SHORT, c_integer, short),
      ELEMENT(MPI_UNSIGNED_SHORT, c_integer, unsigned short),
      ELEMENT(MPI_UNSIGNED, c_integer, unsigned),
      ELEMENT(MPI_LONG, c_integer, long),
      ELEMENT(MPI_UNSIGNED_LONG, c_integer, unsigned long),
      ELEMENT(MPI_LONG_LONG, c_integer, long long),
      ELEMENT(MPI_UNSIGNED_LONG_LONG, c_integer, unsigned long long),
      ELEMENT(MPI_INT8_T, c_integer, std::int8_t),
      ELEMENT(MPI_INT16_T, c_integer, std::int16_t),
      ELEMENT(MPI_INT32_T, c_integer, std::int32_t),
      ELEMENT(MPI_INT64_T, c_integer, std::int64_t),
      ELEMENT(MPI_UINT8_T, c_integer, std::uint8_t),
      ELEMENT(MPI_UINT16_T, c_integer, std::uint16_t),
      word_element(),
      ELEMENT(MPI_UINT64_T, c_integer, std::uint64_t),
      ELEMENT(MPI_AINT, other_integer, MPI_Aint),
      ELEMENT(MPI_OFFSET, other_integer, MPI_Offset),
      ELEMENT(MPI_COUNT, other_integer, MPI_Count),
      ELEMENT(MPI_INTEGER1, other_integer, std::int8_t),
      ELEMENT(MPI_INTEGER2, other_integer, std::int16_t),
      ELEMENT(MPI_INTEGER4, other_integer, std::int32_t),
      ELEMENT(MPI_INTEGER8, other_integer, std::int64_t),
      ELEMENT(MPI_LONG_DOUBLE, real, long double),
      ELEMENT(MPI_REAL, real, float),
      ELEMENT(MPI_REAL4, real, float),
      ELEMENT(MPI_REAL8, real, double),
      ELEMENT(MPI_C_BOOL, logical, std::uint8_t),
      ELEMENT(MPI_CXX_BOOL, logical, std::uint8_t),
      ELEMENT(MPI_LOGICAL, logical, std::int32_t),
      ELEMENT(MPI_C_FLOAT_COMPLEX, complex, float, float),
      ELEMENT(MPI_C_DOUBLE_COMPLEX, complex, double, double),
      ELEMENT(MPI_C_LONG_DOUBLE_COMPLEX, complex, long double, long double),
      ELEMENT(MPI_CXX_DOUBLE_COMPLEX, complex, double, double),
      ELEMENT(MPI_COMPLEX, complex, float, float),
      ELEMENT(MPI_DOUBLE_COMPLEX, complex, double, double),
      ELEMENT(MPI_COMPLEX8, complex, float, float),
      ELEMENT(MPI_COMPLEX16, complex, double, double),
      ELEMENT(MPI_2INT, pair, int, int),
      ELEMENT(MPI_SHORT_INT, pair, short, int),
      ELEMENT(MPI_LONG_INT, pair, long, int),
      ELEMENT(MPI_FLOAT_INT, pair, float, int),
      ELEMENT(MPI_DOUBLE_INT, pair, double, int),
      ELEMENT(MPI_LONG_DOUBLE_INT, pair, long double, int),
      ELEMENT(MPI_2INTEGER, pair, std::int32_t, std::int32_t),
      ELEMENT(MPI_2REAL, pair, float, float),
      ELEMENT(MPI_2DOUBLE_PRECISION, pair, double, double),
  };
  // An MPICH that was built without C++ has none of its types.
  std::erase_if(elements, [](const Element& each) { return each.type == MPI_DATATYPE_NULL; });
  return elements;
}

}  // namespace

const Element& draw_element(Random& random) {
  static const std::vector<Element> elements = list_elements();
  return elements[random.one_in(2) ? random.below(common_elements) : random.below(elements.size())];
}

const Element& word_element() {
  static const Element word = ELEMENT(MPI_UINT32_T, c_integer, std::uint32_t);
  return word;
}

}  // namespace random_calls
