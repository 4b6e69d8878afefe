<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- For the option "network": 8 switches of 8 nodes under 4 more, so uplinks are half too few. -->
<platform version="4.1">
  <!-- SimGrid 4.1 crashes on a fat tree that is not inside a zone. -->
  <zone id="world" routing="Full">
    <cluster id="fat-tree" prefix="node" suffix="" radical="0-63" speed="1Gf" bw="12GBps" lat="300ns"
             topology="FAT_TREE" topo_parameters="2;8,8;1,4;1,1"
             loopback_bw="10GBps" loopback_lat="100ns"/>
  </zone>
</platform>
