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
if (ipc ne 'ipc') {
    ipc_axis = 'Estimated IPC'
    ipc_note = 'IPC: simulated instructions over native cycles. ' \
               .'Error bars: 95% interval, sampling noise only. No point: too few samples.'
}
simulated_note = 'Misses are simulated by Callgrind, without prefetching.'
unnamed_note = '[unknown 0x…]: a function without a name, by its address in the binary.'
note_3 = ''
skid_note = 'Some code was not decoded, so skid leaves its samples on later instructions.'
