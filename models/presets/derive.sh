#!/bin/sh
# Derives the tables of shmsim's own library for the presets. Run it after a change to the model, the
# presets or the algorithms, and build again, since the program embeds what this writes.
#
# Usage: [SHMSIM=program] derive.sh [PRESET...]
set -eu

presets=$(cd "$(dirname "$0")" && pwd)
shmsim=${SHMSIM:-$presets/../../build/shmsim}

# A preset without a file of tables has those of its relative.
for name in ${*:-$(basename -s .toml "$presets"/tables/*.toml)}; do
  machine=$("$shmsim" derive --machine "$name")
  printf '%s\n' "$machine" | awk '/^\[/ { wanted = $0 == "[tables]" } wanted && NF' >"$presets/tables/$name.toml"
done
