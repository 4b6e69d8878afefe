#include "transport.hpp"

#include <array>

#include "real_library.hpp"

namespace shmsim::pmpi {
namespace {

using Version = std::array<int, 3>;

/// How each of Open MPI's components begins, in version 2.1 of its component architecture.
struct ComponentHeader {
  Version architecture;
  std::array<char, 16> project;
  Version project_version;
  std::array<char, 32> framework;
  Version framework_version;
  std::array<char, 64> name;
};

}  // namespace

std::string_view chosen_transport() {
  // Neither MPI nor its tools interface says which PML has won.
  if (const auto* pml =
          static_cast<const ComponentHeader*>(optional_symbol("mca_pml_base_selected_component"))) {
    return pml->architecture == Version{2, 1, 0} ? pml->name.data() : "";
  }
  return {};
}

}  // namespace shmsim::pmpi
