#!/bin/sh
# Fits the presets again, each from its file in estimates/, to the published measurements that
# docs/machines.md names. Build again afterwards, since the program embeds the presets.
#
# With --score the presets keep their values, and only their errors are measured again.
#
# Usage: [SHMSIM=program] [MEASUREMENTS=directory] refit.sh [--score] [PRESET...] [-- OPTION...]
set -eu

presets=$(cd "$(dirname "$0")" && pwd)
shmsim=${SHMSIM:-$presets/../../build/shmsim}
data=${MEASUREMENTS:-$presets/../../../shared/measurements}

bases=$presets/estimates
rounds=
all="xeon-6126 epyc-7h12 epyc-9374f xeon-e5-2690"
if [ "${1:-}" = --score ]; then
  shift
  bases=$presets rounds=0 all=${all% *}  # The last preset has no timings.
fi

names=
while [ $# -gt 0 ]; do
  [ "$1" != -- ] || { shift; break; }
  names="$names $1"
  shift
done

# Cache sizes and the parameters of memory come from data sheets and STREAM. These benchmarks mostly
# stay in the caches, so a fit would only distort those values.
fit() {
  "$shmsim" calibrate --machine "$bases/$name.toml" -o "$presets/$name.toml" \
            --advise off --pin '*memory*' l3_usable_share hit_ns copy_l1_ps_per_byte "$@"
}

for name in ${names:-$all}; do
  echo "== $name" >&2
  case $name in
    xeon-6126)
      fit --from "$data/pingpong.csv" "$data/collectives.csv" \
          --pin socket_link_gbps --hold-back algorithm=binary_tree,bruck ranks=16 --sample 700 \
          --rounds "${rounds:-7}" "$@" ;;
    epyc-7h12)
      fit --from "$data/pingpong.csv" "$data/collectives.csv" --pin line_same_l3_ns \
          --hold-back algorithm=chain,bruck,linear_sync ranks=14,64,94 --sample 720 \
          --rounds "${rounds:-8}" "$@" ;;
    epyc-9374f)
      # Ping-pong barely depends on these, so a fit would only spoil the values that were derived
      # from the older EPYC.
      fit --from "$data/pingpong.csv" --pin '*_gbps' store_drain_share atomic_ns \
          --rounds "${rounds:-8}" "$@" ;;
    xeon-e5-2690) fit --from "$data/core-to-core/dual-e5-2690.csv" "$@" ;;
    *) echo "$0: there are no measurements of '$name'" >&2; exit 2 ;;
  esac
done
