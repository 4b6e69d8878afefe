#!/bin/sh
# Fits the measured presets and the libraries' overheads together, to the published measurements
# that docs/machines.md names. Build again afterwards, since the program embeds what this writes.
#
#   refit.sh           Starts from estimates/, and renews the errors behind the predictions' ranges.
#   refit.sh --quick   Takes one step from the built presets, with the slopes of the last run.
#   refit.sh --score   Keeps the values of the built presets, and renews only the errors.
#
# The slopes and the residuals are kept in the directory WORK. With OUTPUT, the results go there
# instead of into the sources. Named presets are fitted without the others, and so with the
# overheads and the pooled errors as they are.
#
# Usage: [SHMSIM=program] [MEASUREMENTS=directory] [WORK=directory] [OUTPUT=directory]
#        refit.sh [--quick | --score] [PRESET...] [-- OPTION...]
set -eu

presets=$(cd "$(dirname "$0")" && pwd)
root=$presets/../..
shmsim=${SHMSIM:-$root/build/shmsim}
data=${MEASUREMENTS:-$root/../shared/measurements}
work=${WORK:-$root/build/refit}
into=${OUTPUT:-$presets}
overheads=${OUTPUT:-$root/algorithms/profiles/fitted}/overheads.toml
errors=${OUTPUT:-$presets/errors}/pooled.toml

all="xeon-6126 epyc-7h12 epyc-9374f epyc-7742 grace-4x72 thunderx2 cascadelake-2x24 icelake-2x24"

mode=full
case ${1:-} in --quick | --score) mode=${1#--} && shift ;; esac
names=
while [ $# -gt 0 ]; do
  [ "$1" != -- ] || { shift; break; }
  case " $all " in
    *" $1 "*) names="$names $1" ;;
    *) echo "$0: there are no timings of '$1'. Choices: $all" >&2; exit 2 ;;
  esac
  shift
done

# The caller's options replace the usual ones.
given=" $* "
lacks() { case $given in *" $1 "* | *" $1="*) false ;; esac; }

lacks --sample && set -- --sample 2400 "$@"
case $mode in
  full) lacks --rounds && set -- --rounds 8 "$@" ;;
  quick) lacks --rounds && set -- --rounds 1 "$@" ;;
  score) set -- --rounds 0 "$@" ;;
esac
[ $mode = full ] || set -- --start ${names:-$all} "$@"
if [ $mode != quick ] && lacks --cross-validate; then
  set -- --cross-validate on "$@"
  [ -n "$names" ] || set -- --errors "$errors" "$@"
  # What would be lost without each dimensionless factor?
  lacks --try && lacks --fit && lacks --pin && set -- --try $("$shmsim" list parameters | awk '
    $1 ~ /_(share|factor)$/ && $1 != "cma_cached_share" { print $1 "=1" }
    $1 ~ /_latencies$/ { print $1 "=0" }') "$@"
fi
[ -z "$names" ] || ! lacks --fit || set -- --pin '*_cycles' "$@"

bases=
for name in ${names:-$all}; do
  bases=$bases${bases:+,}$presets/estimates/$name.toml
  case $name in
    # Its core is the unit of speed, and the bandwidth of its link was measured.
    xeon-6126) set -- --pin "$name:relative_ipc" "$name:socket_link_gbps" "$@" ;;
    # The only reductions on these two are by libraries with slow loops, which have their own cycles.
    epyc-7h12) set -- --pin "$name:line_same_l3_ns" "$name:combine_ps_per_byte" "$@" ;;
    epyc-7742) set -- --pin "$name:combine_ps_per_byte" "$@" ;;
  esac
done

mkdir -p "$work" "$into"
[ $mode != full ] || [ -n "$names" ] || rm -f "$work/slopes.json"
# Cache sizes and the parameters of memory come from data sheets and STREAM. These benchmarks mostly
# stay in the caches, so a fit would only distort those values.
"$shmsim" calibrate --machine "$bases" --into "$into" \
          --from "$data/pingpong.csv" "$data/collectives.csv" "$data/other-clusters.csv" \
          --overheads "$overheads" --slopes "$work/slopes.json" \
          --residuals "$work/residuals.csv" --advise off \
          --pin '*memory_*_*' xeon-6126:memory_gbps epyc-7h12:memory_gbps hit_ns poll_ns atomic_ns copy_l1_ps_per_byte "$@"

# This preset has only a matrix. Its other values follow the built xeon-6126.
[ -n "$names" ] || "$shmsim" calibrate --machine "$presets/estimates/xeon-e5-2690.toml" \
    --from "$data/core-to-core/dual-e5-2690.csv" --advise off -o "$into/xeon-e5-2690.toml" \
    2>"$work/xeon-e5-2690.log"
