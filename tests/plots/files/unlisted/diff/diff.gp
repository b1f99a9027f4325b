# Written by lastprof. Run it in this folder: gnuplot diff.gp

command = 'cpu_clock: from 45.0 ms to 45.0 ms (+0.0%) in all, within noise'
caption = 'Before: rec (1 run). After: rec (1 run).'
ipc = 'ipc'
restated = ' '
measure = 'cpu_clock'
is_time = 1
repeated = 0
name_1 = 'do_lookup_x'
detail_1 = 'dl-lookup.c'
change_1 = '+0.0%'
verdict_1 = 'within noise'
name_2 = 'main'
detail_2 = 'app.c'
change_2 = '+0.0%'
verdict_2 = 'within noise'
rows = '0 11 '
figure = 'diff'

# The rows that changed most, before and after.
top = 12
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

csv = 'diff.csv'
count = smaller(top, words(rows))
array Row[count]; array Base[count]; array New[count]; array Low[count]; array High[count]
last = 0
do for [i = 1:count] { Row[i] = int(word(rows, i)); last = larger(last, Row[i]) }
keep(i) = (Base[i] = number(measure.'_base'), New[i] = number(measure.'_new'), \
           Low[i] = number(measure.'_change_low'), High[i] = number(measure.'_change_high'), 0)
visit(r) = (row = r, sum [k = 1:count] (Row[k] == r ? keep(k) : 0))
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

of_row(name, i) = value(sprintf('%s_%d', name, i))
largest = 0; label_width = 60
do for [i = 1:count] {
    largest = larger(largest, larger(Base[i], New[i]))
    widest = larger(text_width(of_row('name', i), 12), text_width(of_row('detail', i), 10))
    label_width = larger(label_width, smaller(8 + widest, 0.45 * width))
}
power = is_time ? (largest < 1e9 ? 2 : 3) : smaller(floor(log10(larger(largest, 10) / 10) / 3), 4)
unit = 1e3 ** power
axis = measure.(is_time ? (power == 2 ? ' (ms)' : ' (s)') : power == 0 ? '' : \
                ' ('.word('thousands millions billions trillions', power).')')

heading = 'Before and after'
note_1 = 'Grey: before. Below it, after: red if worse, blue if better, dark grey if within noise.'
note_2 = 'Error bars: the 95% interval of the change, from ' \
         .(repeated ? 'run-to-run noise.' : 'sampling noise only.')
row_height = 34.0
body = row_height * count + 48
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

left = margin + label_width; right = width - margin - 130
upper = header; lower = upper + row_height * count
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
span = 1.08 * largest / unit
set xrange [0:span]; set yrange [count + 0.5:0.5]
set xtics step(span, larger(2, (right - left) / 55)) offset 0, 0.4
unset ytics
set border 3 linecolor rgb grey
set grid xtics linetype 1 linecolor rgb faint linewidth 0.6
set label axis at screen at_x((left + right) / 2), at_y(lower + 33) center textcolor rgb ink
array Kind[count]
colour_of(kind) = kind == 2 ? vermilion : kind == 1 ? blue : grey
do for [i = 1:count] {
    verdict = of_row('verdict', i); detail = of_row('detail', i)
    Kind[i] = verdict eq 'worse' ? 2 : verdict eq 'better' ? 1 : 0
    y = upper + row_height * (i - 0.5)
    set label of_row('name', i) at screen at_x(left - 8), at_y(y - (detail ne '' ? 6 : 0)) right \
        textcolor rgb ink
    set label detail at screen at_x(left - 8), at_y(y + 6) right font face(10) textcolor rgb grey
    set label of_row('change', i) at screen at_x(right + 56), at_y(y) right font face(11) \
        textcolor rgb colour_of(Kind[i])
    set label verdict at screen at_x(right + 64), at_y(y) font face(11) \
        textcolor rgb colour_of(Kind[i])
    if (measured(Low[i]) && measured(High[i]) && Base[i] > 0) {
        set arrow from smaller(Base[i] * (1 + Low[i] / 100) / unit, span), i + 0.17 \
            to smaller(Base[i] * (1 + High[i] / 100) / unit, span), i + 0.17 \
            nohead front linewidth 1.2 linecolor rgb ink
    }
}
plot Row using (0):1:(0):(Base[$1] / unit):($1 - 0.33):($1 - 0.02) \
         with boxxyerror linecolor rgb '#c4c4c4', \
     for [kind = 0:2] Row using (0):(Kind[$1] == kind ? $1 : NaN):(0):(New[$1] / unit): \
         ($1 + 0.02):($1 + 0.33) with boxxyerror linecolor rgb (kind ? colour_of(kind) : '#858585')
unset multiplot
unset output
