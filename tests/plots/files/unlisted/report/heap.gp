# Written by lastprof. Run it in this folder: gnuplot heap.gp

figure = 'heap'
csv = 'heap.csv'
command = './app'
caption = 'Shares from 45 samples of a software event on AMD EPYC'
caveat = ''
event = 'CPU time'
skid = 1
simulated = 0
ipc = 'ipc'
restated = ' '
measure_1 = 'alloc_bytes'
label_1 = 'allocated'
unit_1 = 'bytes'
measure_2 = 'alloc_count'
label_2 = 'blocks'
unit_2 = 'count'
measure_3 = 'peak_bytes'
label_3 = 'at peak'
unit_3 = 'bytes'
measure_4 = 'leaked_bytes'
label_4 = 'never freed'
unit_4 = 'bytes'
values = 4
heading = 'Heap by line'
keys = 'line'
caption = 'Small blocks are sampled, so these figures are estimates.'
rows = '0'

# The rows with the most of a probe's first value as bars, and its other values beside them.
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
# The variables of the current panel of misses, and how its figures are written.
of_panel(name) = value(sprintf('%s_%d', name, panel))
capital(s) = (k = strstrt('abcdefghijklmnopqrstuvwxyz', s[1:1]), \
              s ne '' && k > 0 ? 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[k:k].s[2:*] : s)
thousands(x) = smaller(floor(log10(x * 1.0005) / 3), 5)
with_prefix(x, n) = sprintf(x < 99.95 ? '%.1f %s' : '%.0f %s', x, word('k M G T P', n))
short(x) = x < 1e4 ? sprintf('%.0f', x) : with_prefix(x / 1e3 ** thousands(x), thousands(x))
# The multiple of 'ns' or 'bytes' that suits an amount, and the amount written in it.
unit_base(kind) = kind eq 'ns' ? 1000.0 : kind eq 'bytes' ? 1024.0 : 1.0
unit_names(kind) = kind eq 'ns' ? 'ns µs ms s' : kind eq 'bytes' ? 'B KiB MiB GiB TiB PiB' : '%'
unit_power(x, kind) = sum [power = 1:words(unit_names(kind)) - 1] (x >= unit_base(kind) ** power)
unit_size(x, kind) = unit_base(kind) ** unit_power(x, kind)
unit_name(x, kind) = word(unit_names(kind), int(unit_power(x, kind)) + 1)
three_digits(x) = sprintf(x < 9.995 ? '%.2f' : x < 99.95 ? '%.1f' : '%.0f', x)
amount_label(x, kind) = !measured(x) ? '–' : kind eq 'percent' ? share_label(x) : \
    kind eq 'count' || x == 0 ? short(x) : \
    (unit_power(x, kind) > 0 ? three_digits(x / unit_size(x, kind)) : sprintf('%.0f', x)) \
    .' '.unit_name(x, kind)

# A line is named by its place, and code without line information by its function.
has_line(unused) = measured(number('line'))
name_label(unused) = has_line(0) ? sprintf('%s:%.0f', base_name(text('file')), number('line')) \
                                 : text('function')
detail_label(unused) = has_line(0) ? text('function') : base_name(text('module')).' (no line)'
if (keys eq 'line,data') {
    detail_label(unused) = (has_line(0) ? text('function') : base_name(text('module'))) \
                           .(text('data') ne '' ? ', on '.text('data') : '')
}
if (keys eq 'function') {
    name_label(unused) = text('function')
    detail_label(unused) = base_name(text('file') ne '' ? text('file') : text('module'))
}
if (keys eq 'script_function') {
    name_label(unused) = text('script_function')
    detail_label(unused) = base_name(text('script_file'))
}
if (keys eq 'path') {
    name_label(unused) = text('path')
    detail_label(unused) = ''
}
measure = measure_1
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

item(name, v) = value(sprintf('%s_%d', name, v))
array Value[count * values]
keep(i) = sum [v = 1:values] (Value[(i - 1) * values + v] = number(item('measure', v)), 0)
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

row_height = 30.0; column_width = 74
upper = header + (values > 1 ? 14 : 0)
body = upper - header + row_height * count + 52
note_1 = ''; note_2 = ''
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

right = width - margin - column_width * (values - 1)
do for [v = 2:values] {
    x = right + column_width * (v - 1)
    set label item('label', v) at screen at_x(x), at_y(upper - 6) right font bold(11) \
        textcolor rgb grey
    do for [i = 1:count] {
        set label amount_label(Value[(i - 1) * values + v], item('unit', v)) \
            at screen at_x(x), at_y(upper + row_height * (i - 0.5)) right font face(11) \
            textcolor rgb ink
    }
}
colour = unit_1 eq 'bytes' ? green : unit_1 eq 'ns' ? purple : blue
unit = unit_size(largest / 2, unit_1); least_step = 0; value_width = 62
axis = capital(label_1).(unit_1 eq 'percent' ? ' of '.event : '') \
       .(unit_1 eq 'count' ? '' : ' ('.unit_name(largest / 2, unit_1).')')
size_label(x) = amount_label(x, unit_1)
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
unset multiplot
unset output
