# For a PDF: gnuplot -e "output_format='pdf'" FIGURE.gp
if (!exists('output_format')) { output_format = 'svg' }

# Lengths are in points, from the top left corner. Long names make the page wider.
width = 760.0
margin = 16.0
header = 58.0
typeface = 'Arial'

# A colour has one meaning in all figures. Most are Okabe and Ito's, which suit colour blindness.
compute_colour = '#0072b2'; mpi_colour = '#e69f00'; openmp_colour = '#cc79a7'
gpu_wait_colour = '#6a51a3'; kernel_colour = '#009e73'; pool_wait_colour = '#b8a100'
lastprof_colour = '#8c510a'; blocked_colour = '#b8b8b8'; transfer_colour = '#f5cf7a'
activity_colour(activity) = value(activity.'_colour')
# Blue is also any plain amount, and what is good. Red is a miss, a stall, or what is bad.
blue = compute_colour; sky = '#56b4e9'; navy = '#062f4f'; red = '#c1272d'; pale_red = '#f0a3a0'
ink = '#1a1a1a'; grey = '#5c5c5c'; faint = '#dedede'
# For curves that only need telling apart.
series_colour(k) = word(ink.' '.blue.' '.sky.' #999999 #3f48e0 #00c5cf #4d6b78', k)
rgb_of(colour) = int('0x'.colour[2:7])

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

# gnuplot cannot measure text. These are upper bounds of widths, in units of the font size. They
# hold for DejaVu Sans too, which is wider than Arial and stands in for it on many Linux systems.
letter_width(c) = strstrt('abdeghknopquvxyEFLPSTY0123456789{}$', c) ? 0.64 : \
                  strstrt("ijlIJ.,:;/|' ", c) ? 0.34 : strstrt('frt()[]-!', c) ? 0.42 : \
                  strstrt('csz_*"?`', c) ? 0.56 : \
                  strstrt('wABCDGHKNOQRUVXZ&<>=+#~^', c) ? 0.84 : 1.0
text_width(s, size) = size * (sum [at = 1:strlen(s)] letter_width(s[at:at]))
bold_width(s, size) = 1.2 * text_width(s, size)

# The font size, up to size, at which a text of that width fits between the margins.
fitting(size, wide) = smaller(size, floor(size * (width - 2 * margin) / larger(wide, 1)))
fitted(s, size) = face(fitting(size, text_width(s, size)))
# The place nearest to x for the middle of a text that must stay between the margins.
centred(s, size, x) = (reach_x = margin + smaller(text_width(s, size), width - 2 * margin) / 2, \
                       larger(reach_x, smaller(x, width - reach_x)))

# Adds to the legend that page.gp draws. The colour 'dashed' stands for a dashed line.
array Entry[10]; array Entry_colour[10]
entries = 0
add_entry(name, colour) = (entries = entries + 1, Entry[entries] = name, \
                           Entry_colour[entries] = colour, entries)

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
