# The size of the heap over time, with a line for each rank.
load 'style.gp'
load 'panels.gp'
load 'units.gp'

named = series > 1 && series <= 7
upper = header + (named ? 42 : 26); lower = upper + 220
left = margin + 44; right = width - margin - 8
body = lower - header + 52
heading = 'Heap size over time'
caption = ''
note_1 = sprintf('Each point is the most that one process held in a step of %g s.', interval)
note_2 = series > 7 ? sprintf('Each of the %d lines is a rank.', series) : ''
note_3 = estimated ? 'Small blocks are sampled, so these figures are estimates.' : ''
load 'page.gp'

set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set xrange [begin:end]
set xtics step(end - begin, 10) offset 0, 0.3
unit = unit_size(largest / 2, 'bytes')
tic = step(largest / unit, 5)
set yrange [0:tic * ceil(1.02 * largest / unit / tic)]
set ytics tic
set label 'Time since the start (s)' at screen at_x((left + right) / 2), at_y(lower + 35) center \
    textcolor rgb ink
set label sprintf('%s allocated and not yet freed; the peak is %s', \
                  unit_name(largest / 2, 'bytes'), amount_label(largest, 'bytes')) \
    at screen at_x(left), at_y(upper - 13) textcolor rgb ink

colours = blue.' '.vermilion.' '.green.' '.purple.' '.orange.' '.sky.' '.ink
colour(s) = named ? word(colours, s) : series > 1 ? blue : green
do for [s = 1:(named ? series : 0)] {
    set label '● rank '.word(ranks, s) at screen at_x(left + (s - 1) * (right - left) / 7), \
        at_y(header + 6) font face(11) textcolor rgb colour(s)
}
holds(s) = strcol('heap_bytes') ne '' && (series == 1 || strcol('rank') eq word(ranks, s))
set datafile missing NaN
plot for [s = 1:series] csv using (column('time') + column('seconds') / 2): \
    (holds(s) ? column('heap_bytes') / unit : NaN) notitle with linespoints linewidth 1.5 \
    pointtype 7 pointsize 0.25 linecolor rgb colour(s)
unset multiplot
unset output
