#include "options.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <sstream>

namespace random_calls {
namespace {

[[noreturn]] void refuse(const std::string& word) {
  std::cerr << "random_calls: cannot use '" << word << R"('
Usage: random_calls SEED CALLS [options]
  --max-bytes N           The largest block or vector (default 1048576)
  --no-noncommutative     Only operations that commute
  --no-differing-types    The same datatype on every rank, for sending and receiving
  --no-junk               Arguments that MPI ignores hold what they would if it did not
  --no-in-place           Never MPI_IN_PLACE
  --collectives A,B       Only these, named as in Bcast,Reduce_scatter_block
  --bindings A,B          Only these of c, c_large, mpif.h, mpi, mpi_f08, mpi_f08_large
  --start-from BINDING    The binding of MPI_Init and MPI_Finalize (default c)
  --verbose               Print each call before it is made, to find one that hangs or crashes
)";
  std::exit(2);
}

template <class Number>
Number number(const std::string& word) {
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || *end != '\0' || word.starts_with('-')) refuse(word);
  return value;
}

template <class T>
T named(const std::string& word, const std::vector<T>& choices) {
  const auto found = std::ranges::find(choices, word, [](T choice) { return name_of(choice); });
  if (found == choices.end()) refuse(word);
  return *found;
}

template <class T>
std::vector<T> all_named(const std::string& list, const std::vector<T>& choices) {
  std::vector<T> chosen;
  std::istringstream words(list + ',');
  for (std::string word; std::getline(words, word, ',');) chosen.push_back(named(word, choices));
  return chosen;
}

}  // namespace

Options parse_options(std::span<char*> words) {
  const auto next = [&words] {
    if (words.empty()) refuse("");
    const std::string word = words.front();
    words = words.subspan(1);
    return word;
  };
  Options options;
  options.seed = number<std::uint64_t>(next());
  options.calls = number<int>(next());
  options.collectives = all_collectives();
  options.bindings = all_bindings();
  while (!words.empty()) {
    const std::string option = next();
    if (option == "--max-bytes") {
      options.max_bytes = number<int>(next());
    } else if (option == "--no-noncommutative") {
      options.noncommutative = false;
    } else if (option == "--no-differing-types") {
      options.differing_types = false;
    } else if (option == "--no-junk") {
      options.junk = false;
    } else if (option == "--no-in-place") {
      options.in_place = false;
    } else if (option == "--collectives") {
      options.collectives = all_named(next(), all_collectives());
    } else if (option == "--bindings") {
      options.bindings = all_named(next(), all_bindings());
    } else if (option == "--start-from") {
      options.start_from = named(next(), all_bindings());
    } else if (option == "--verbose") {
      options.verbose = true;
    } else {
      refuse(option);
    }
  }
  return options;
}

}  // namespace random_calls
