#include "invocation.hpp"

#include <algorithm>
#include <cstdio>

#include "shmsim/base/files.hpp"

namespace shmsim::cli {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  return fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

}  // namespace

bool is_recording(const std::string& workload) {
  std::error_code ignored;
  return fs::is_directory(workload, ignored);
}

void say(std::string_view message) {
  std::fputs(fmt::format("shmsim: {}\n", message).c_str(), stderr);
}

CheckOptions Invocation::check_options() const {
  constexpr int max_schedules = 1'000'000;
  return {count("schedules", 0, max_schedules), plugged_in, values("plugin")};
}

std::unique_ptr<const RealMpi> Invocation::real_mpi() const {
  if (!options.contains("mpi")) {
    refuse({"launcher"}, "needs --mpi");
    return nullptr;
  }
  refuse({"verify"}, "does not go with --mpi");
  auto mpi = blaming("--mpi", [&] {
    return std::make_unique<const RealMpi>(text("mpi"), text("launcher"), registry,
                                           values("plugin"));
  });
  say("note: " + mpi->summary());
  for (const std::string& note : mpi->identity().notes) say("note: " + note);
  return mpi;
}

bool Invocation::has_recording() const {
  if (is_recording(argument)) return true;
  refuse({"speed", "traffic", "working-set", "pauses"}, "has a meaning only beside a recording");
  return false;
}

double Invocation::speed() const {
  constexpr double most = 1000;
  double factor = 1;
  read_each("speed", [&](const std::string& text) {
    factor = parse_number(text);
    if (factor < 1 / most || factor > most) {
      throw InputError("{} is not between {} and {}", text, 1 / most, most);
    }
  });
  return factor;
}

std::string Invocation::file_to_write(std::string_view option, Product product) const {
  std::string name;
  read_each(option, [&](const std::string& file) {
    if (file.empty()) throw InputError("the name of a file is missing");
    check_writable(file);
    const auto refuse_if_same = [&](const std::string& other, std::string_view its_option) {
      if (its_option == option || other.empty() || !is_same_file(file, other)) return;
      throw InputError("{} is also the file of --{}", file, its_option);
    };
    refuse_if_same(output, "output");
    for (const std::string& other : values("report")) refuse_if_same(other, "report");
    const auto is_updated = [&](const std::string& machine) {
      return product == Product::machine_file && fs::path(file).extension() == ".toml" &&
             is_same_file(file, machine);
    };
    if (std::ranges::none_of(values("machine"), is_updated)) note_output(file);
    name = file;
  });
  return name;
}

}  // namespace shmsim::cli
