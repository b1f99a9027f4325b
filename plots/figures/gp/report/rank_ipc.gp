# The IPC of each rank's compute.
most_places = ranks
load 'style.gp'
load 'by_rank.gp'

array Ipc[ranks]; array Low[ranks]; array High[ranks]
keep(i) = (row = i - 1, Rank[i] = number('rank'), Low[i] = number(ipc.'_low'), \
           High[i] = number(ipc.'_high'), Ipc[i] = number(ipc))
eval with_header
stats csv using 0:(keep(int($0) + 1)) nooutput
eval without_header

with_bars = ranks <= 256
heading = (ipc eq 'ipc' ? 'IPC' : 'Estimated IPC').' of compute per rank'
note_1 = with_bars ? ipc_note : 'No point: too few samples. '.csv.' has the intervals.'
note_2 = sprintf('Waiting is left out. Dashed: the median, %.2f. ', STATS_median_y) \
         .sprintf('Lowest%s: %.2f on rank %.0f.', ranks > 68 ? ' (ringed)' : '', STATS_min_y, \
                  Rank[int(STATS_pos_min_y) + 1])
body = 270.0
load 'page.gp'

left = margin + 50; right = width - margin
upper = header + 4; lower = header + body - 48
load 'rank_axis.gp'
reach = STATS_max_y
do for [i = 1:(with_bars ? ranks : 0)] {
    reach = measured(High[i]) ? larger(reach, smaller(High[i], 1.5 * STATS_max_y)) : reach
}
set yrange [0:step(reach, 6) * ceil(1.02 * reach / step(reach, 6))]
set ytics step(reach, 6)
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set label 'Instructions per cycle' at screen at_x(margin + 6), at_y((upper + lower) / 2) \
    center rotate by 90 textcolor rgb ink
set arrow from graph 0, first STATS_median_y to graph 1, first STATS_median_y nohead front \
    dashtype 2 linecolor rgb ink
do for [i = 1:(pitch >= 84 ? ranks : 0)] {
    if (measured(Ipc[i])) {
        set label sprintf('%.2f', Ipc[i]) at i, Ipc[i] font face(11) textcolor rgb ink \
            offset 0.8, (Ipc[i] < STATS_median_y ? -0.5 : 0.5)
    }
}
if (ranks > 68) {
    set label at STATS_pos_min_y + 1, STATS_min_y point pointtype 6 pointsize 0.9 linecolor rgb ink
}
dense = pitch < 10
plot Rank using 1:(with_bars ? Low[$1] : NaN):(0):(High[$1] - Low[$1]) with vectors nohead \
         linewidth (dense ? 0.6 : 1.2) linecolor rgb (dense ? '#999999' : ink), \
     Rank using 1:(Ipc[$1]) with points pointtype 7 \
         pointsize (!with_bars ? 0.16 : dense ? 0.28 : 0.6) linecolor rgb ink
unset multiplot
unset output
