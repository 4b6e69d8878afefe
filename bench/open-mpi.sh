# Functions for the scripts in this folder, which must set $build, $shmsim and $work.

open_mpi_sizes="8 64 512 2048 4096 32768 262144 1048576"

# peer OP SIZE:WARM_UP:CALLS...: prints the rows in which the cores were as far apart as when
# $work/host.toml was calibrated. A hypervisor can move them.
peer() {
  op=$1
  shift
  usual=$(awk '$1 == "line_same_l3_ns" { ns += 2 * $3 } $1 == "wake_ns" { ns += $3 } END { print ns }' \
              "$work/host.toml")
  mpirun.openmpi --allow-run-as-root -np 2 --bind-to core --mca pml ob1 --mca btl self,vader \
      "$build/bench/peer_openmpi" "$op" reused "$@" </dev/null | awk -F, -v usual="$usual" '
    function alike(ns) { return ns < 1.7 * usual && usual < 1.7 * ns }
    NR > 1 && alike($4) && alike($5)'
}

cores_are_in_place() { [ -n "$(peer barrier 0:1:1)" ]; }

# Prints Open MPI's times, as rows that `validate` reads. A size that has no time after a few tries
# is left out.
time_open_mpi() {
  echo library,op,ranks,bytes,latency_us
  for op; do
    [ "$op" = barrier ] && sizes=0 || sizes=$open_mpi_sizes
    counts=$(for bytes in $sizes; do
      calls=$((bytes < 65536 ? 5000 : 200))
      echo "$bytes:$((calls / 4)):$calls"
    done)
    for _ in 1 2 3 4; do peer "$op" $counts; done |
      awk -F, -v op="$op" '!seen[$1]++ { print "openmpi-4.1," op ",2," $1 "," $2 }'
  done
}

# Writes $work/fitted.toml: this host, with Open MPI's overheads fitted to its ping-pong.
calibrate_for_open_mpi() {
  for _ in 1 2 3; do
    "$shmsim" calibrate -o "$work/host.toml" 2>"$work/log" || break
    time_open_mpi pingpong >"$work/pingpong"
    "$shmsim" calibrate --machine "$work/host.toml" --from "$work/pingpong" --fit '*_cycles' \
              --advise off -o "$work/fitted.toml" 2>"$work/log" && return
  done
  cat "$work/log" >&2
  return 1
}
