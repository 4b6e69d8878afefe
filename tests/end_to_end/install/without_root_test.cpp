// The quick parts of installing without root. `.ci/run archive` builds and tries the real archive.
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

/// Commands that fill `root/` with a program and its library, which would pass for an archive.
/// `library NAME SOURCE OPTIONS...` adds to it. Nothing links to the host's glibc.
const std::string small_archive =
    fmt::format("set -e; source='{}' cxx='{}'", SHMSIM_SOURCE_DIR, SHMSIM_COMPILER) + R"sh(
    library() {
      name=$1 text=$2; shift 2
      echo "extern \"C\" { $text }" | "$cxx" -shared -fPIC -nostdlib -x c++ - -x none -o "$name" \
        -Wl,-soname,"${name##*/}",--no-as-needed "$@"
    }
    verify() { "$source/cmake/archive/verify" root /the/checkout; }
    mkdir -p root/bin root/lib outside
    echo 'GLIBC_2.3 { oldest; }; GLIBC_2.28 { old; }; GLIBC_2.29 { young; };' >versions
    library outside/libc.so.6 'int oldest, old, young;' -Wl,--version-script,versions
    library root/lib/libown.so 'int own;'
    library root/bin/program 'extern int oldest, old; int sum() { return oldest + old; }' \
      outside/libc.so.6 root/lib/libown.so -Wl,-rpath,'$ORIGIN/../lib'
    library root/lib/libshmsim-good.so 'void MPI_Init() {}' outside/libc.so.6
    echo /usr/the/checkout/file >root/text
)sh";

/// Commands after which the user is not root, and `tools/` is the PATH. It has no compiler or
/// CMake.
const std::string bare_system = fmt::format("source='{}' cmake='{}' cxx='{}'", SHMSIM_SOURCE_DIR,
                                            SHMSIM_CMAKE, SHMSIM_COMPILER) +
                                R"sh(
    mkdir tools
    for tool in grep head sed sort cat; do ln -s "$(command -v $tool)" tools; done
    stand_in() { printf '#!/bin/sh\n%s\n' "$2" >tools/$1; chmod +x tools/$1; }
    stand_in id 'echo 1000'
    install_packages() { PATH=$PWD/tools CXX= "$source/cmake/install-packages" "$@"; }
)sh";

}  // namespace

TEST_CASE("an archive that needs only itself and glibc 2.28 is verified") {
  const Ending ending = shell(small_archive + "verify");
  CHECK(ending.err.empty());
  CHECK(ending.status == 0);
}

TEST_CASE("the verification of an archive names whatever ties it to this host") {
  const Ending ending = shell(small_archive + R"sh(
    library outside/libother.so 'int other;'
    library root/bin/young 'extern int young; int get() { return young; }' outside/libc.so.6
    library root/bin/needy '' outside/libother.so -Wl,-rpath,'$ORIGIN/../../outside'
    library root/bin/tied '' -Wl,-rpath,/opt/lib
    library root/lib/libshmsim-bad.so 'void hwloc_topology_init() {}' root/lib/libown.so -Wl,-rpath,'$ORIGIN'
    echo 'in /the/checkout/file' >root/text
    verify)sh");
  CHECK(ending.status == 1);
  CHECK(ending.err == R"(The archive would not work elsewhere:
bin/needy needs libother.so
bin/tied looks for libraries in /opt/lib
bin/young needs GLIBC_2.29
lib/libshmsim-bad.so loads libown.so into a job
lib/libshmsim-bad.so exports hwloc_topology_init
text mentions the checkout
)");
}

TEST_CASE("without apt or root, the demo names the tools that are missing") {
  const std::string system = GENERATE("", "stand_in apt-get 'echo apt-get ran'\n");
  const Ending ending = shell(bare_system + system + R"sh(
    stand_in cmake 'echo cmake version 3.20.2'
    install_packages build)sh");
  CHECK(ending.status == 1);
  CHECK(ending.out.empty());
  CHECK_THAT(ending.err, Contains("CMake 3.25") && Contains("dnf install cmake gcc-c++\n") &&
                             Contains("environment.yml"));
}

TEST_CASE("without apt or root, the demo goes on if it has its tools") {
  const Ending ending = shell(bare_system + R"sh(
    ln -s "$cmake" tools/cmake; ln -s "$cxx" tools/c++
    install_packages build)sh");
  CHECK(ending.status == 0);
  CHECK(ending.err.empty());
}

TEST_CASE("configuration names all the libraries that are missing at once") {
  const Ending ending = shell(bare_system + R"sh(
    PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$PWD "$cmake" -S "$source" -B made -DCMAKE_CXX_COMPILER="$cxx" \
      -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON)sh");
  CHECK(ending.status == 1);
  CHECK_THAT(ending.err, Contains("apt install libhwloc-dev libeigen3-dev libcli11-dev\n") &&
                             Contains("dnf install hwloc-devel eigen3-devel cli11-devel\n") &&
                             Contains("environment.yml"));
}

// Debian's fmt 9 also has it in <fmt/format.h>, so no other test would notice.
TEST_CASE("each file that joins a range has the header that newer versions of fmt need") {
  const Ending ending = shell(fmt::format("cd '{}'", SHMSIM_SOURCE_DIR) + R"sh(
    grep -rl --include='*.?pp' 'fmt::join(' algorithms base bench cli models native scenarios sim \
      tests tools trace | xargs grep -L '<fmt/ranges.h>')sh");
  INFO(ending.out);
  CHECK(ending.out.empty());
  CHECK(ending.err.empty());
}
