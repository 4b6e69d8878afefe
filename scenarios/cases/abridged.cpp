#include "shmsim/scenarios/cases/abridged.hpp"

#include <algorithm>

namespace shmsim {

ResolvedCase abridged(ResolvedCase resolved) {
  auto library = std::make_shared<Library>(*resolved.library);
  library->change({"calls_until_established", "0"});
  if (library->messaging().geometry.box_threshold > 1) library->change({"box_threshold", "1"});
  resolved.library = std::move(library);

  // The time of a short call depends on its position in a ring, so time enough calls for a full lap
  // of most rings. Back-to-back calls are not shortened: they overlap more and more until a queue
  // is full, which a short run would miss.
  Benchmark& benchmark = resolved.asked.benchmark;
  if (!benchmark.iterations && benchmark.method == Method::osu) {
    benchmark.iterations =
        std::clamp(static_cast<int>(128 * kib / std::max(benchmark.bytes, kib)), 4, 16);
  }
  return resolved;
}

}  // namespace shmsim
