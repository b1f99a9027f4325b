# A panel for each measure over time, with a line for each series.
load 'style.gp'

left = margin + 66; right = width - margin - 16
panel_height = panels > 2 ? 104.0 : 150.0; gap = 36.0
named = series > 1 && series <= 7
body = panels * (panel_height + gap) + 56
heading = 'Counts over time'.(series > 1 ? ', per '.keys : '')
note_1 = 'Each point is the mean over one interval, drawn at its middle.'
note_2 = series > 7 ? sprintf('There are %d series, too many to tell apart.', series) : ''
item(name, i) = value(sprintf('%s_%d', name, i))
colour(s) = named ? series_colour(s) : blue
do for [s = 1:(named ? series : 0)] { unused = add_entry(item('name', s), colour(s)) }
load 'page.gp'

key_of(k) = (k > 1 ? key_of(k - 1).' ' : '').strcol(word(keys, k))
holds(s) = named ? key_of(words(keys)) eq item('series', s) : 1
middle(unused) = column('time') + column('seconds') / 2
amount(p) = strcol(item('measure', p)) eq '' || column('seconds') == 0 ? NaN : \
    column(item('measure', p)) * item('factor', p) / (item('rate', p) ? column('seconds') : 1)

# A curve is broken where an interval has no value or no row, as in a pause.
at_time = NaN; at_size = NaN; from_time = NaN; from_size = NaN
joins(unused) = middle(0) - at_time < 1.75 * interval
advance(p) = (from_time = joins(0) ? at_time : NaN, from_size = at_size, at_time = middle(0), \
              at_size = amount(p), from_time)

eval with_header
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set xrange [0:duration]
set xtics step(duration, 10)
upper = header
do for [p = 1:panels] {
    upper = upper + gap
    set tmargin at screen at_y(upper); set bmargin at screen at_y(upper + panel_height)
    set label item('label', p) at screen at_x(margin), at_y(upper - 14) \
        font bold(fitting(12, bold_width(item('label', p), 12))) textcolor rgb ink
    tic = step(item('top', p), 4)
    set yrange [0:larger(tic * ceil(0.95 * item('top', p) / tic), 1.03 * item('top', p))]
    set ytics tic
    set format y (tic >= 1000 ? (decade(tic) * 1000 ** -floor(log10(1.001 * item('top', p)) / 3) < 1 \
                                 ? '%.1s %c' : '%.0s %c') : '%g')
    set format x (p == panels ? '%g' : '')
    if (p == panels) {
        set label 'Time since the start (s)' at screen at_x((left + right) / 2), \
            at_y(upper + panel_height + 38) center textcolor rgb ink
    }
    size = count > 150 * series ? 0.12 : 0.35
    if (series > 7) {
        plot csv using (middle(0)):(amount(p)) notitle with points pointtype 7 pointsize size \
            linecolor rgb blue
    } else {
        plot for [s = 1:series] csv using (at_time = $0 == 0 ? NaN : at_time, \
                                           holds(s) ? advance(p) : NaN):(from_size): \
                 (at_time - from_time):(at_size - from_size) with vectors nohead linewidth 1.3 \
                 linecolor rgb colour(s), \
             for [s = 1:series] csv using (middle(0)):(holds(s) ? amount(p) : NaN) \
                 with points pointtype 7 pointsize size linecolor rgb colour(s)
    }
    unset label
    upper = upper + panel_height
}
unset multiplot
unset output
