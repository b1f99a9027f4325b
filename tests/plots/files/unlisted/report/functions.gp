# Written by lastprof. Run it in this folder: gnuplot functions.gp

figure = 'functions'
command = './app'
caption = 'Shares from 45 samples of a software event on AMD EPYC'
caveat = ''
event = 'CPU time'
skid = 1
simulated = 0
ipc = 'ipc'
restated = ' '
rows = '0 1'

# The functions with the largest share of the first event.
top = 15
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

csv = 'functions.csv'
heading = 'Top functions by '.event
note_2 = ''
name_label(unused) = text('function')
detail_label(unused) = base_name(text('file') ne '' ? text('file') : text('module'))
# Draws the rows' shares of the first event and, where it was measured, their IPC.
measure = 'percent'
label_width = 0
# Reads the first top of rows from csv: the column measure, IPC, and two labels.
count = smaller(top, words(rows))
array Row[count]; array Size[count]; array Name[count]; array Detail[count]
array Ipc[count]; array Low[count]; array High[count]; array Waits[count]
last = 0
do for [i = 1:count] { Row[i] = int(word(rows, i)); last = larger(last, Row[i]) }
keep(i) = (Size[i] = number(measure), Name[i] = name_label(0), Detail[i] = detail_label(0), \
           Ipc[i] = number(ipc), Low[i] = number(ipc.'_low'), High[i] = number(ipc.'_high'), 0)
visit(r) = (row = r, sum [k = 1:count] (Row[k] == r ? keep(k) : 0))
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

largest = 0; largest_ipc = 0
do for [i = 1:count] {
    # The IPC of spinning says nothing of the program.
    variable = sprintf('waiting_%d', Row[i])
    Waits[i] = exists(variable)
    if (Waits[i]) {
        Ipc[i] = NaN; High[i] = NaN
        Detail[i] = 'waiting in '.value(variable).', '.Detail[i]
    }
    largest = measured(Size[i]) ? larger(largest, Size[i]) : largest
    largest_ipc = measured(Ipc[i]) ? larger(largest_ipc, Ipc[i]) : largest_ipc
    widest = larger(text_width(Name[i], 12), text_width(Detail[i], 10))
    label_width = larger(label_width, smaller(8 + widest, 0.52 * width))
    note_3 = strstrt(Name[i], '[unknown 0x') == 1 ? unnamed_note : note_3
}

has_ipc = largest_ipc > 0
row_height = 30.0
body = row_height * count + 52
note_1 = has_ipc ? ipc_note : ''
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

upper = header
right = width - margin - (has_ipc ? 210 : 0)
colour = blue
axis = 'Share of '.event.' (%)'
size_label(x) = share_label(x)
value_width = 46; unit = 1; least_step = 0
# Draws a ranking as labelled bars in colour, from upper down and as far as right. The axis
# counts in multiples of unit.
left = margin + label_width
lower = upper + row_height * count
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
span = larger(largest, 1e-9) / unit
set xrange [0:span * (right - left) / (right - left - value_width)]
set yrange [count + 0.5:0.5]
set xtics larger(step(span, larger(2, (right - left - value_width) / 55)), least_step) offset 0, 0.4
unset ytics
set border 3 linecolor rgb grey
unset grid
middle = smaller((left + right) / 2, width - margin - 3.4 * strlen(axis))
set label axis at screen at_x(middle), at_y(lower + 33) center textcolor rgb ink
do for [i = 1:count] {
    y = upper + row_height * (i - 0.5)
    set label Name[i] at screen at_x(left - 8), at_y(y - (Detail[i] ne '' ? 6 : 0)) right \
        textcolor rgb ink
    set label Detail[i] at screen at_x(left - 8), at_y(y + 6) right font face(10) textcolor rgb grey
    if (measured(Size[i])) {
        set label size_label(Size[i]) at Size[i] / unit, i offset 0.6, 0 \
            font face(11) textcolor rgb ink
    }
}
plot for [waits = 0:1] Row using (0):(Waits[$1] == waits ? $1 : NaN):(0):(Size[$1] / unit): \
    ($1 - 0.3):($1 + 0.3) with boxxyerror linecolor rgb (waits ? orange : colour)
unset label

if (has_ipc) {
    # The axis follows the estimates: a very wide interval runs off it, with an arrowhead.
    reach = largest_ipc
    do for [i = 1:count] {
        reach = measured(High[i]) ? larger(reach, smaller(High[i], 1.5 * largest_ipc)) : reach
    }
    reach = step(reach, 5) * ceil(1.02 * reach / step(reach, 5))
    left = right + 20; right = width - margin - 34
    set lmargin at screen at_x(left); set rmargin at screen at_x(right)
    set xrange [0:reach]
    set xtics step(reach, 5) offset 0, 0.4
    set grid xtics linetype 1 linecolor rgb faint linewidth 0.6
    set label ipc_axis at screen at_x((left + right) / 2), at_y(lower + 33) \
        center textcolor rgb ink
    do for [i = 1:count] {
        set arrow from 0, i to reach, i nohead back linecolor rgb faint linewidth 0.6
        set label (measured(Ipc[i]) ? sprintf('%.2f', Ipc[i]) : '–') \
            at screen at_x(width - margin), first i right font face(11) textcolor rgb ink
        if (measured(Ipc[i]) && measured(Low[i]) && measured(High[i])) {
            set arrow from Low[i], i to smaller(High[i], reach), i \
                size screen at_x(High[i] > reach ? 7 : 3), (High[i] > reach ? 25 : 90) fixed \
                linecolor rgb vermilion linewidth 1.2 front
            set arrow from Ipc[i], i to Low[i], i size screen at_x(3), 90 fixed \
                linecolor rgb vermilion linewidth 1.2 front
        }
    }
    plot Row using (Ipc[$1]):1 with points pointtype 7 pointsize 0.6 linecolor rgb vermilion
}
unset multiplot
unset output
