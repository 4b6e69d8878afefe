#include "shmsim/scenarios/cases/abridged.hpp"

#include <algorithm>

namespace shmsim {

ResolvedCase abridged(ResolvedCase resolved) {
  auto library = std::make_shared<Library>(*resolved.library);
  library->change({"calls_until_established", "0"});
  if (library->messaging().geometry.box_threshold > 1) library->change({"box_threshold", "1"});
  resolved.library = std::move(library);

  // Short calls differ by where they fall in a ring, so they get a whole lap of most. Without a
  // barrier, calls overlap more and more until a queue is full, and no short run will do.
  Benchmark& benchmark = resolved.asked.benchmark;
  if (!benchmark.iterations && benchmark.method == Method::osu) {
    benchmark.iterations =
        std::clamp(static_cast<int>(128 * kib / std::max(benchmark.bytes, kib)), 4, 16);
  }
  return resolved;
}

}  // namespace shmsim
