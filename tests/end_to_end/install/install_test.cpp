// What users get from `cmake --install`, from the Debian package, and as a CMake dependency.
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

const std::filesystem::path build = std::filesystem::path(SHMSIM_PROGRAM).parent_path();

const std::string setting =
    fmt::format("set -e; cmake='{}' source='{}' build='{}'; export CXX='{}'\n", SHMSIM_CMAKE,
                SHMSIM_SOURCE_DIR, build.string(), SHMSIM_COMPILER);

/// Installs the build, and then moves the installation. The file `trees` holds patterns that match
/// a path into the checkout or the build tree, even one as short as /shmsim.
const std::string installed =
    setting + R"("$cmake" --install "$build" --prefix "$PWD/first" >/dev/null; mv first 'a prefix'
prefix="$PWD/a prefix"
for before in '"' ' ' = : ';' '[' -I; do printf '%s\n' "$before$source/" "$before$build"; done >trees
)";

/// Commands that write the manual's example project to `app/`.
std::string consumer() {
  return "mkdir app\n" + here_document("app/CMakeLists.txt", block_of("install.md", "cmake")) +
         here_document("app/predict.cpp", block_of("install.md", "cpp"));
}

void check_output(const Ending& ending, const std::string& expected) {
  INFO(ending.err);
  CHECK(ending.status == 0);
  CHECK(ending.out == expected);
}

}  // namespace

TEST_CASE("an installation works when the checkout and its build are gone") {
  need_report();
  need_otf2();
  need_simgrid();
  const auto ending = shell_with_mounts(
      installed + here_document("hasty.cpp", block_of("extending.md", "cpp", "// hasty.cpp")) +
      R"sh(
    mv "$prefix" prefix; PATH="$PWD/prefix/bin:$PATH"; unset CXX
    cp "$build/tests/trace/repertoire_openmpi" app 2>/dev/null || true
    mount -t tmpfs none "$build"; mount -t tmpfs none "$source"
    examples=prefix/share/shmsim/examples
    shmsim simulate $examples/allreduce-16.toml --bytes 8 --report page | grep -c 'marks the fastest'
    grep -c 'Chart.js v' page
    shmsim simulate --machine xeon-6126 --nodes 2 --ppn 2 --network $examples/fat-tree-64.xml \
      --bytes 8 | grep -c 'this network was never measured'
    shmsim check --plugin hasty.cpp --ranks 2 2>&1 | grep -c 'at hasty.cpp:[0-9]*, from hasty.cpp'
    if [ -e app ]; then
      allow_mpi
      shmsim record -o recording -- mpirun.openmpi -np 3 --oversubscribe ./app
      shmsim replay recording --machine xeon-6126 >/dev/null
    fi)sh");
  if (ending) check_output(*ending, "1\n1\n1\n2\n");
  if (shell(setting + R"sh([ -e "$build/tests/trace/repertoire_openmpi" ])sh").status != 0) {
    skip("Open MPI for its recording");
  }
}

TEST_CASE("a plugin compiles when the headers are among the system's own") {
  const auto ending = shell_with_mounts(
      installed + here_document("mine.cpp", block_of("extending.md", "cpp")) + R"sh(
    mkdir headers; mv "$prefix/include/shmsim" headers; rmdir "$prefix/include"
    ln -s /usr/include "$prefix/include"
    mount -t overlay none -o lowerdir="$PWD/headers:/usr/include" /usr/include || exit 77
    "$prefix/bin/shmsim" list algorithms --op allreduce --plugin mine.cpp | grep -c 'Up a tree and down')sh");
  if (ending && ending->status == 77) return skip("overlayfs");
  if (ending) check_output(*ending, "1\n");
}

TEST_CASE("an installation never falls back on the build tree") {
  need_simgrid();
  const Ending ending = shell(installed + R"sh(
    grep -rlF -f trees "$prefix" --exclude='*.a' --exclude='*.so' --exclude=shmsim || true
    find "$prefix" -type l -o -empty
    find "$prefix" -type f -exec readelf -d {} + 2>/dev/null | grep PATH | grep -F -f trees -e ':]' || true
    find "$prefix" -name shmsim-simgrid -delete
    "$prefix/bin/shmsim" simulate --machine xeon-6126 --nodes 1,2 --ppn 2 --bytes 8,16 || echo $?)sh");
  check_output(ending, "1\n");  // No case has started, so there are no rows.
  CHECK_THAT(ending.err,
             Contains("shmsim-simgrid, which is missing from this installation. Install SimGrid"));
}

TEST_CASE("the installed manual has no link to nowhere") {
  const Ending ending = shell(installed + R"sh(cd "$prefix/share/doc/shmsim/docs"
    grep -oh ']([^ :)]*)' *.md | sed 's/^](//; s/[#)].*//' | sort -u | while read -r target; do
      [ -z "$target" ] || [ -e "$target" ] || echo "$target"
    done
    grep -c 'include/shmsim/algorithms/comm.hpp)' extending.md)sh");
  check_output(ending, "1\n");
}

TEST_CASE("find_package gives a library that predicts as the program does") {
  need_simgrid();
  const Ending ending = shell(installed + consumer() + R"sh(
    "$cmake" -S app -B made -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
      -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON \
      -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON >&2
    "$cmake" --build made >&2
    grep -F -e ' -W' -f trees made/compile_commands.json || true
    made/predict >library
    "$shmsim" simulate --machine xeon-6126 --nodes 2 --ppn 8 --bytes 8,4K --format csv |
      awk -F, 'NR > 1 {printf "%s bytes: %.3f us\n", $9, $10}' | diff - library
    wc -l <library)sh");
  check_output(ending, "2\n");
}

// Building everything again would take minutes, so the program here links one folder.
TEST_CASE("FetchContent gives the same targets, without the program or its needs") {
  const Ending ending = shell(setting + consumer() + R"sh(
    git init -q --bare origin
    git() { command git --git-dir=origin --work-tree="$source" -c user.name=test -c user.email=test@example.org "$@"; }
    git add -- :/CMakeLists.txt :/cmake :/base :/algorithms :/models :/sim :/native :/scenarios :/trace :/tools
    git commit -qm Sources; git tag release
    cat >fetch.cmake <<EOF
include(FetchContent)
FetchContent_Declare(shmsim GIT_REPOSITORY "file://$PWD/origin" GIT_TAG release OVERRIDE_FIND_PACKAGE)
EOF
    cat >>app/CMakeLists.txt <<EOF
add_executable(small small.cpp)
target_link_libraries(small PRIVATE shmsim::base)
EOF
    printf '#include <shmsim/base/text.hpp>\nint main() { return shmsim::parse_size("4K") != 4096; }\n' >app/small.cpp
    "$cmake" -S app -B made -DCMAKE_PROJECT_predict_INCLUDE="$PWD/fetch.cmake" \
      -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON >&2
    "$cmake" --build made --target small --parallel 2 >&2; made/small
    grep '"command".*/app/' made/compile_commands.json >own; grep -c 'isystem [^ ]*shmsim-build' own
    grep -e ' -[Ww]' own || true
    grep -e CHART -e 'mpi' -e '^CMAKE_BUILD_TYPE.*=.' made/CMakeCache.txt | grep -iv compil || true
    "$cmake" --install made --prefix "$PWD/theirs" >&2; [ ! -e theirs ])sh");
  check_output(ending, "2\n");
}

TEST_CASE("the project configures with only the core's dependencies, and lists what is off") {
  const Ending ending = shell(setting + R"sh(mkdir known
    for folder in $(echo "$PKG_CONFIG_PATH:$(pkg-config --variable pc_path pkg-config)" | tr : ' '); do
      find "$folder/" -maxdepth 1 -name '*.pc' -exec ln -sf {} known \; 2>/dev/null || true
    done
    rm -f known/*mpi* known/simgrid.pc known/otf2*.pc
    PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$PWD/known" "$cmake" -S "$source" -B absent -DSHMSIM_TESTS=ON \
      -DSHMSIM_D3_JS= >absent.log
    "$cmake" -S "$source" -B off -DSHMSIM_TESTS=ON -DSHMSIM_WITHOUT=all >off.log
    for made in absent off; do
      grep -c -E '^ +(SimGrid|OTF2|OpenMPI|MPICH) \(lib.*-dev\): no |^ +report \(libjs.*: no ' $made.log
      "$cmake" --build $made --target help >targets
      grep -E 'shmsim-(simgrid|record|collectives)' targets || true
      grep -rlE 'lib(otf2|open-trace|fmt|toml|simgrid)|-l(otf2|open-trace)' $made --include=link.txt || true
    done
    "$cmake" off -DSHMSIM_WITHOUT=simgrid 2>&1 | grep -c "'simgrid' is not one of SimGrid")sh");
  check_output(ending, "5\n5\n1\n");
}

TEST_CASE(
    "the Debian package holds the installation, and depends on all that it needs but an MPI") {
  need_simgrid();
  if (shell("command -v dpkg-shlibdeps").status != 0) {
    return skip("dpkg-dev");
  }
  const Ending ending = shell(setting + R"sh(
    "${cmake%/*}/cpack" --config "$build/CPackConfig.cmake" -B "$PWD" -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd >&2
    dpkg-deb --extract shmsim_*.deb root; cd root/usr
    find lib* -name shmsim-config.cmake | grep -q .
    for file in include/shmsim/scenarios/plugin.hpp share/man/man1/shmsim.1.gz \
        share/bash-completion/completions/shmsim share/zsh/vendor-completions/_shmsim \
        share/doc/shmsim/copyright share/doc/shmsim/docs/usage.md share/shmsim/examples/allreduce-16.toml
    do [ -s $file ] || echo "no $file"; done
    readelf -S bin/shmsim | grep -c '\.debug_line '
    bin/shmsim simulate --machine xeon-6126 --nodes 2 --ppn 1 --bytes 8 >&2
    dpkg-deb --field ../../shmsim_*.deb Depends)sh");
  INFO(ending.err);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Catch::StartsWith("1\n") && Contains("libsimgrid") &&
                             Contains("libhwloc1") && (Contains("g++") || Contains("clang")) &&
                             Contains("binutils") && Contains("libfmt-dev") &&
                             Contains("libboost-dev") && !Contains("mpi"));
}
