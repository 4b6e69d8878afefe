#include "transport.hpp"

#include <array>

#include "real_library.hpp"

namespace shmsim::pmpi {
namespace {

using Version = std::array<int, 3>;

/// The layout at the start of each Open MPI component, in version 2.1 of its MCA.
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
  // Neither MPI nor MPI_T reports which PML was selected, so read Open MPI's internal variable.
  if (const auto* pml =
          static_cast<const ComponentHeader*>(optional_symbol("mca_pml_base_selected_component"))) {
    return pml->architecture == Version{2, 1, 0} ? pml->name.data() : "";
  }
  return {};
}

}  // namespace shmsim::pmpi
