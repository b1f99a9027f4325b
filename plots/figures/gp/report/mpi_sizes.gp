# For each size of message: the calls, the bytes sent, and the time in MPI.
load 'style.gp'
load 'panels.gp'
load 'units.gp'

count = int(row_count)
measures = 'mpi_calls mpi_sent_bytes mpi_ns'; units = 'count bytes ns'
array Title[3] = ['Calls', 'Sent', 'Time in MPI']
array Colour[3] = [blue, blue, mpi_colour]
array Size[count]; array Value[3 * count]
slot(panel, i) = (panel - 1) * count + int(i)
keep(i) = (Size[i] = column('message_size'), \
           sum [k = 1:3] (Value[slot(k, i)] = column(word(measures, k)), 0))
eval with_header
stats [*:*][*:*] csv using (keep(int($0) + 1)) nooutput
eval without_header

has_values(k) = k == 1 || (sum [i = 1:count] (Value[slot(k, i)] > 0)) > 0
row_height = 20.0
body = 24 + row_height * count + 18
note_1 = 'A row has the sizes above half of its own. A collective counts with what a rank puts in.'
note_2 = ''
caption = ''
load 'page.gp'

upper = header + 24; lower = upper + row_height * count
label_width = 84; value_width = 74
panel_width = (width - 2 * margin - label_width) / (sum [k = 1:3] has_values(k))
set label 'Size up to' at screen at_x(margin + label_width - 10), at_y(upper - 12) right \
    font bold(11) textcolor rgb ink
do for [i = 1:count] {
    set label sprintf('%g %s', Size[i] / unit_size(Size[i], 'bytes'), unit_name(Size[i], 'bytes')) \
        at screen at_x(margin + label_width - 10), at_y(upper + row_height * (i - 0.5)) right \
        textcolor rgb ink
}
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set yrange [count + 0.5:0.5]
unset xtics; unset ytics
set border 2 linecolor rgb grey
left = margin + label_width - panel_width
do for [panel = 1:3] {
    if (!has_values(panel)) { continue }
    left = left + panel_width
    set lmargin at screen at_x(left); set rmargin at screen at_x(left + panel_width)
    set label Title[panel] at screen at_x(left), at_y(upper - 12) font bold(11) textcolor rgb ink
    largest = 1
    do for [i = 1:count] {
        x = Value[slot(panel, i)]
        if (measured(x)) {
            largest = larger(largest, x)
            set label amount_label(x, word(units, panel)) at x, i offset 0.6, 0 font face(11) \
                textcolor rgb ink
        }
    }
    set xrange [0:largest * panel_width / (panel_width - value_width)]
    plot Size using (0):1:(0):(Value[slot(panel, $1)]):($1 - 0.32):($1 + 0.32) \
        with boxxyerror linecolor rgb Colour[panel]
    unset label
}
unset multiplot
unset output
