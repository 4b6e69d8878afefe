<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- SMPI's stand-in for a node: a host for each rank, and links with the figures of shared memory. -->
<platform version="4.1">
  <cluster id="node" prefix="core" suffix="" radical="0-511" speed="1Gf" bw="10GBps" lat="100ns"/>
</platform>
