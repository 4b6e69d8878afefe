# The tools and libraries that build shmsim, for a system that lacks them. docs/install.md explains.
name: shmsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15
  - make
  - cmake>=3.25
  - pkg-config
  - libboost-devel=1.91
  - libhwloc=2
  - libxml2-devel  # hwloc.pc requires it.
  - cli11=2
  - eigen=5
  - fmt=12
  - nlohmann_json=3
  - tomlplusplus=3
