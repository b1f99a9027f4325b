# Written by lastprof. Run it in this folder: gnuplot ./energy.gp

figure = './energy'
csv = './energy.csv'
command = './app'
caption = 'Counted events on AMD EPYC'
caveat = ''
event = ''
skid = 0
simulated = 0
ipc = 'ipc'
restated = ' '
measure_1 = 'cpu_clock'
label_1 = 'busy CPUs'
factor_1 = 1e-09
rate_1 = 1
top_1 = 0.985120552
series_1 = ''
keys = ''
series = 1
panels = 1
duration = 0.04498171
count = 1

# A panel for each measure over time, with a line for each series.
# For a PDF: gnuplot -e "output_format='pdf'" FIGURE.gp
if (!exists('output_format')) { output_format = 'svg' }

# Lengths are in points, from the top left corner.
width = 760.0
margin = 16.0
header = 58.0
typeface = 'Arial'

# The colours of Okabe and Ito, which stay distinct with colour blindness.
blue = '#0072b2'; sky = '#56b4e9'; vermilion = '#d55e00'; orange = '#e69f00'; green = '#009e73'
purple = '#cc79a7'; ink = '#1a1a1a'; grey = '#5c5c5c'; faint = '#dedede'

set encoding utf8
set decimalsign '.'
set datafile separator comma
set datafile commentschars ''

at_x(x) = x / width
at_y(y) = 1 - y / height
face(size) = sprintf('%s,%d', typeface, size)
bold(size) = sprintf('%s Bold,%d', typeface, size)
larger(a, b) = a > b ? a : b
smaller(a, b) = a < b ? a : b
measured(x) = x == x

# gnuplot cannot measure text. These are upper bounds of Arial's widths, in units of the font size.
letter_width(c) = strstrt("fijlrtI.,:;/[]()'- ", c) ? 0.34 : strstrt('mMW@%', c) ? 1.02 : \
                  strstrt('wABCDEFGHKNOPQRSTUVXYZ&', c) ? 0.78 : 0.59
text_width(s, size) = size * (sum [at = 1:strlen(s)] letter_width(s[at:at]))

# Makes stats take the first row for column names. A plot of an array would lose its first element.
with_header = 'set key autotitle columnhead; unset key'
without_header = 'set key noautotitle; unset key'

# A cell of the CSV row being read; the first row is 0. A variable cell_ROW_COLUMN takes its place:
# those above hold shortened names, and cells that gnuplot's CSV reader would garble.
cell(name) = sprintf('cell_%d_%s', row, name)
# gnuplot 5 keeps every name that exists() is asked for, and gets slower with each.
is_restated(name) = strstrt(restated, sprintf(' %d ', row)) > 0 && exists(cell(name))
text(name) = is_restated(name) ? value(cell(name)) : strcol(name)
number(name) = is_restated(name) ? real(value(cell(name))) : column(name)
after_slash(s, i) = i < 1 ? s : s[i:i] eq '/' ? s[i+1:*] : after_slash(s, i - 1)
base_name(path) = after_slash(path, strlen(path))

# A round distance between tics that splits a span into at most parts.
decade(x) = 10.0 ** floor(log10(x))
round_digit(d) = d <= 1 ? 1 : d <= 2 ? 2 : d <= 5 ? 5 : 10
round_up(x) = decade(x) * round_digit(x / decade(x))
step(span, parts) = round_up(real(span) / parts)

share_label(x) = x < 0.05 ? '<0.1%' : sprintf('%.1f%%', x)

ipc_note = 'Error bars: 95% interval, sampling noise only. No point: too few samples for a ratio.'
ipc_axis = 'Instructions per cycle (IPC)'
if (ipc eq 'ipc_est') {
    ipc_axis = 'Estimated IPC'
    ipc_note = 'IPC: simulated instructions over native cycles. ' \
               .'Error bars: 95% interval, sampling noise only. No point: too few samples.'
}
simulated_note = 'Misses are simulated by Callgrind, without prefetching.'
unnamed_note = '[unknown 0x…]: a function without a name, by its address in the binary.'
note_3 = ''
skid_note = 'The events are not precise: skid moves samples to later instructions and blurs lines.'

left = margin + 66; right = width - margin - 6
panel_height = panels > 2 ? 104.0 : 150.0; gap = 30.0
named = series > 1 && series <= 7
body = panels * (panel_height + gap) + 56 + (named ? 16 : 0)
heading = 'Counts over time'.(series > 1 ? ', per '.keys : '')
note_1 = 'Each point is the mean over one interval, drawn at its middle.'
note_2 = series > 7 ? sprintf('There are %d series, too many to tell apart.', series) : ''
# Opens a page with heading above a space body high, and the caption and notes below it.
if (!exists('caveat')) { caveat = '' }
notes = 'caption caveat note_1 note_2 note_3'
height = header + body + 14 * (sum [k = 1:words(notes)] (value(word(notes, k)) ne '')) + 12
if (output_format eq 'pdf') {
    set terminal pdfcairo size width / 72, height / 72 noenhanced font face(12) fontscale 0.75 \
        background 'white'
} else {
    set terminal svg size width, height noenhanced font face(12) background 'white'
}
set output figure.'.'.output_format
set multiplot

set label heading at screen at_x(margin), at_y(20) font bold(15) textcolor rgb ink
set label command at screen at_x(margin), at_y(39) font face(11) textcolor rgb grey
y = header + body + 6
do for [name in notes] {
    if (value(name) ne '') {
        set label value(name) at screen at_x(margin), at_y(y) font face(10) textcolor rgb grey
        y = y + 14
    }
}
set style fill solid 1 noborder
tic_font = face(11)
set tics out nomirror scale 0.5 font tic_font textcolor rgb ink

colours = blue.' '.vermilion.' '.green.' '.purple.' '.orange.' '.sky.' '.ink
item(name, i) = value(sprintf('%s_%d', name, i))
key_of(k) = (k > 1 ? key_of(k - 1).' ' : '').strcol(word(keys, k))
holds(s) = named ? key_of(words(keys)) eq item('series', s) : 1
middle(unused) = column('time') + column('seconds') / 2
amount(p) = column(item('measure', p)) * item('factor', p) / (item('rate', p) ? column('seconds') : 1)

set datafile missing NaN
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set xrange [0:duration]
set xtics step(duration, 10)
upper = header + (named ? 16 : 0)
do for [s = 1:(named ? series : 0)] {
    set label '● '.keys.' '.item('series', s) at screen at_x(left + (s - 1) * (right - left) / 7), \
        at_y(header + 2) font face(11) textcolor rgb word(colours, s)
}
do for [p = 1:panels] {
    upper = upper + gap
    set tmargin at screen at_y(upper); set bmargin at screen at_y(upper + panel_height)
    set label item('label', p) at screen at_x(left), at_y(upper - 9) font bold(12) textcolor rgb ink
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
        plot for [s = 1:series] csv using (middle(0)):(holds(s) ? amount(p) : NaN) notitle \
            with linespoints linewidth 1.3 pointtype 7 pointsize size linecolor rgb word(colours, s)
    }
    unset label
    upper = upper + panel_height
}
unset multiplot
unset output
