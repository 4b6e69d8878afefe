// The grid of ranks in a halo exchange.
#pragma once

#include <vector>

#include "shmsim/base/parameter.hpp"

namespace shmsim {

inline constexpr Parameter halo_dimensions{.name = "dimensions",
                                           .help = "Of the periodic grid of a halo exchange",
                                           .preset = "3",
                                           .kind = Parameter::Kind::count,
                                           .min = 1,
                                           .max = 4};

enum class Stencil : std::uint8_t { star, box };
inline constexpr Parameter halo_stencil{
    .name = "stencil",
    .help = "The neighbours in a halo exchange: across faces, or also across edges and corners",
    .preset = "star",
    .kind = Parameter::Kind::word,
    .words = "star|box"};

/// The sides of the most nearly cubic grid, longest first, as MPI_Dims_create should give them.
/// Sides of 1 are left out, since a rank would be its own neighbour there.
std::vector<int> grid_sides(int ranks, int dimensions);

}  // namespace shmsim
