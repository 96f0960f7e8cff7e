# Draws the charts of docs/performance.md from bench/results. From the top: gnuplot bench/charts.gp

set datafile separator tab
set border 3
set tics nomirror
set grid ytics

set terminal svg size 1080,640 font "sans-serif,13" background "white" noenhanced
set output "docs/pictures/ratios.svg"
operations = "barrier bcast gather scatter allgather alltoall reduce allreduce scan " \
           . "reduce_scatter alltoallv iallreduce pingpong halo"
place(name) = sum [i = 1:words(operations)] (word(operations, i) eq name ? i : 0)
set xrange [0.5:words(operations) + 0.5]
set xtics () font ",10"
set for [i = 1:words(operations)] xtics add (word(operations, i) i)
set logscale y 2
set key above right
set multiplot layout 3,1 title "Times faster than the fastest other MPI"
do for [ranks in "2 8 64"] {
    sizes = ranks == 64 ? "8 1024 16384" : "8 1024 65536 1048576"
    set ylabel ranks . " ranks"
    set yrange [0.5:ranks == 64 ? 64 : 16]
    plot 1 linecolor "black" notitle, for [i = 1:words(sizes)] "bench/results/ratios.tsv" skip 1 \
        using (place(strcol(2)) + 0.15 * (i - 2.5)) \
            : ($1 == ranks && ($3 == word(sizes, i) || $3 + i == 1) ? $5 / $4 : NaN) \
        pointtype 2 * i + 3 pointsize 0.8 linecolor i title word(sizes, i) . " B"
}
unset multiplot

set terminal svg size 900,330 font "sans-serif,13" background "white" noenhanced
set output "docs/pictures/scale.svg"
unset logscale
set logscale x 2
set xrange [16:4096]
set xtics 16, 4 font ",13"
set yrange [0:*]
set xlabel "ranks"
set key inside top left
set multiplot layout 1,2
set ylabel "microseconds per call and rank"
plot for [i = 2:6] "bench/results/scale.tsv" using 1:i with linespoints title columnheader
set ylabel "resident KiB per rank"
plot "bench/results/scale.tsv" skip 1 using 1:7 with linespoints notitle
unset multiplot
