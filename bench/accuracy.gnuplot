# Plots predicted against measured times into `picture`. `rows` is the CSV of `shmsim validate`.
set terminal pngcairo size 1100,540 font "DejaVu Sans,10"
set output picture
set datafile separator comma
set datafile columnheaders
set logscale xy
set size square
set xrange [0.1:3e4]
set yrange [0.1:3e4]
set xlabel "measured (µs)"
set ylabel "predicted (µs)"
set key top left reverse Left
set grid

ops = "bcast gather reduce allreduce barrier"
colours = "#0072b2 #e69f00 #009e73 #cc79a7 #000000"  # Okabe and Ito's, for the colour-blind.
chosen(machine, op) = strcol("machine") eq machine && strcol("op") eq op

set multiplot layout 1,2
do for [machine in "xeon-6126 epyc-7h12"] {
  set title machine
  plot for [i=1:words(ops)] rows \
         using (chosen(machine, word(ops, i)) ? column("measured_us") : NaN):"latency_us" \
         with points pointtype i pointsize 0.5 linecolor rgb word(colours, i) title word(ops, i), \
       1.2 * x linecolor "gray40" dashtype 2 title "±20%", \
       0.8 * x linecolor "gray40" dashtype 2 notitle
}
