# Plots predicted against measured times into `picture`. `rows` is the CSV of `shmsim validate`.
set terminal pngcairo size 1400,760 font "DejaVu Sans,9"
set output picture
set datafile separator comma
set datafile columnheaders
set logscale xy
set size square
set xrange [0.05:1e6]
set yrange [0.05:1e6]
set xlabel "measured (µs)"
set ylabel "predicted (µs)"
set format xy "10^{%T}"
set grid

ops = "bcast gather reduce allreduce barrier pingpong allgather alltoall"
# Okabe and Ito's, for the colour-blind.
colours = "#0072b2 #e69f00 #009e73 #cc79a7 #000000 #56b4e9 #d55e00 #f0e442"
chosen(machine, op) = strcol("machine") eq machine && strcol("op") eq op

machines = "xeon-6126 epyc-7h12 epyc-9374f epyc-7742 grace-4x72 thunderx2 cascadelake-2x24 icelake-2x24"

set multiplot layout 2,4
do for [machine in machines] {
  set title machine
  if (machine eq word(machines, 1)) { set key top left reverse Left samplen 1 } else { unset key }
  plot for [i=1:words(ops)] rows \
         using (chosen(machine, word(ops, i)) ? column("measured_us") : NaN):"latency_us" \
         with points pointtype i pointsize 0.5 linecolor rgb word(colours, i) title word(ops, i), \
       1.2 * x linecolor "gray40" dashtype 2 title "±20%", \
       0.8 * x linecolor "gray40" dashtype 2 notitle
}
