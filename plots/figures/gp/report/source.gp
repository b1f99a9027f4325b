# The hottest parts of the hottest source file, with each line's share, IPC and misses.
load 'style.gp'
load 'panels.gp'

# The K-th of the listed lines has line_K, text_K and indent_K, and function_K if an excerpt begins
# with it. A line that was inlined into several functions has a row for each, which places lead to
# it: its figures are their sum, and its IPC is that of the hottest.
item(name, k) = value(sprintf('%s_%d', name, k))
array Value[listed * (panels + 1)]; array Ipc[listed]
slot(p, k) = p * listed + int(k)
do for [k = 1:listed * (panels + 1)] { Value[k] = 0 }
do for [k = 1:listed] { Ipc[k] = NaN }
last = 0
do for [r in rows] { last = larger(last, int(r)) }
add(p, k, x) = (Value[slot(p, k)] = Value[slot(p, k)] + (measured(x) ? x : 0))
keep(k) = (Ipc[k] = Value[k] > 0 ? Ipc[k] : number(ipc), add(0, k, number('percent')), \
           sum [p = 1:panels] add(p, k, 100.0 * number(item('measure', p)) / item('total', p)))
kept = 0
visit(r) = (row = r, strstrt(' '.rows, sprintf(' %d ', r)) ? \
                     (kept = kept + 1, keep(int(word(places, kept)))) : 0)
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

# Only what these lines have gets a column. Column -1 is IPC.
columns = (sum [k = 1:listed] measured(Ipc[k])) > 0 ? '-1 ' : ''
has_ipc = columns ne ''
do for [p = 1:panels] {
    if ((sum [k = 1:listed] Value[slot(p, k)]) > 0) { columns = columns.sprintf('%d ', p) }
}
count = words(columns)

line_height = 14.0; letter = 6.03; bar_width = 120; column_width = 50
array Y[listed]
y = 0; largest = 1e-9
do for [k = 1:listed] {
    y = y + line_height + (item('function', k) ne '' ? 24 : 0); Y[k] = y
    largest = larger(largest, Value[k])
}
digits = strlen(sprintf('%.0f', item('line', listed)))
text_x = margin + bar_width + 14 + letter * digits + 10
width = larger(width, text_x + letter * text_columns + column_width * count + margin + 6)
titles_height = 14 * larger(count, 1)
body = titles_height + y + 26
heading = 'The hottest lines of '.file
note_1 = (count > has_ipc ? 'In red: shares of all such events in the run. ' : '') \
         .(has_ipc ? 'No IPC: too few samples for a ratio. ' : '').(simulated ? simulated_note : '')
note_2 = has_text ? '' : 'The source text is not available, or was left out.'
note_3 = skid ? skid_note : ''
load 'page.gp'

upper = header + titles_height; lower = upper + Y[listed] + line_height / 2
set label 'Share of '.event at screen at_x(margin), at_y(header + 2) font bold(11) textcolor rgb ink
do for [k = 1:listed] {
    y = upper + Y[k]
    if (item('function', k) ne '') {
        set label item('function', k) at screen at_x(text_x), at_y(y - 17) font bold(11) \
            textcolor rgb ink
    }
    if (Value[k] >= largest / 4) {
        set object rectangle from screen at_x(margin + bar_width + 8), at_y(y - line_height / 2) \
            to screen at_x(width - margin + 4), at_y(y + line_height / 2) behind noclip \
            fillcolor rgb '#e6f1f9' fillstyle solid 1 noborder
    }
    if (Value[k] > 0) {
        set label share_label(Value[k]) at Value[k], Y[k] offset 0.4, 0 font face(10) \
            textcolor rgb ink
    }
    set label sprintf('%.0f', item('line', k)) at screen at_x(text_x - 10), at_y(y) right \
        font 'monospace,10' textcolor rgb grey
    set label item('text', k) at screen at_x(text_x + letter * item('indent', k)), at_y(y) \
        font 'monospace,10' textcolor rgb ink
}

# Titles are wider than their columns, so they stand on steps, each with a line down to its own.
do for [c = 1:count] {
    panel = int(word(columns, c))
    x = width - margin - column_width * (count - c); y = header + 2 + 14 * (count - c)
    name = panel > 0 ? capital(of_panel('label')) : ipc eq 'ipc' ? 'IPC' : ipc_axis
    set label name at screen at_x(x), at_y(y) right font face(11) \
        textcolor rgb (panel > 0 ? red : ink)
    set arrow from screen at_x(x - 8), at_y(y + 7) to screen at_x(x - 8), at_y(upper + 8) nohead \
        linewidth 0.6 linecolor rgb grey
    do for [k = 1:listed] {
        amount = panel > 0 ? Value[slot(panel, k)] : Ipc[k]
        if (panel > 0 ? amount > 0 : measured(amount)) {
            set label (panel > 0 ? share_label(amount) : sprintf('%.2f', amount)) \
                at screen at_x(x), at_y(upper + Y[k]) right font face(10) \
                textcolor rgb (panel > 0 ? red : ink)
        }
    }
}

set lmargin at screen at_x(margin); set rmargin at screen at_x(margin + bar_width)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set xrange [0:largest * bar_width / (bar_width - 42)]; set yrange [lower - upper:0]
unset tics
set border 2 linecolor rgb grey
plot Y using (0):(Value[$1] > 0 ? Y[$1] : NaN):(0):(Value[$1]):(Y[$1] - 5):(Y[$1] + 5) \
    with boxxyerror linecolor rgb blue
unset multiplot
unset output
