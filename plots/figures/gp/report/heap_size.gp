# The size of the heap over time, with a line for each rank.
load 'style.gp'
load 'panels.gp'
load 'units.gp'

named = series > 1 && series <= 7
colour(s) = named ? series_colour(s) : blue
do for [s = 1:(named ? series : 0)] { unused = add_entry('rank '.word(ranks, s), colour(s)) }
body = 298
heading = 'Heap size over time'
caption = ''
note_1 = sprintf('Each point is the most that one process held in a step of %g s.', interval)
note_2 = series > 7 ? sprintf('Each of the %d lines is a rank.', series) : ''
note_3 = estimated ? 'Small blocks are sampled, so these figures are estimates.' : ''
load 'page.gp'

upper = header + 26; lower = upper + 220
left = margin + 44; right = width - margin - 16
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

# The rows of a rank follow each other. Its curve is broken where a pause may have left out steps.
series_of(rank) = named ? sum [s = 1:series] (word(ranks, s) eq rank ? s : 0) : 1
held(unused) = strcol('heap_bytes') eq '' ? NaN : column('heap_bytes') / unit
middle(unused) = column('time') + column('seconds') / 2
own_colour(unused) = rgb_of(colour(series_of(strcol('rank'))))
at_rank = '-'; at_time = NaN; at_size = NaN; from_time = NaN; from_size = NaN
joins(unused) = strcol('rank') eq at_rank && (!paused || middle(0) - at_time < 1.5 * interval)
advance(unused) = (from_time = joins(0) ? at_time : NaN, from_size = at_size, \
                   at_rank = strcol('rank'), at_time = middle(0), at_size = held(0), from_time)
eval with_header
plot csv using (measured(held(0)) ? advance(0) : NaN):(from_size):(at_time - from_time): \
         (at_size - from_size):(own_colour(0)) with vectors nohead linewidth 1.5 \
         linecolor rgb variable, \
     csv using (middle(0)):(held(0)):(own_colour(0)) with points pointtype 7 pointsize 0.25 \
         linecolor rgb variable
unset multiplot
unset output
