# The mean rank's time in each kind of MPI call, as waiting for other ranks and as transfer.
top = 15
load 'style.gp'
load 'panels.gp'
load 'units.gp'

count = int(smaller(top, row_count))
array Name[count]; array Calls[count]; array Whole[count]; array Wait[count]
keep(i) = (row = i - 1, Name[i] = text('mpi_call'), Calls[i] = number('mpi_calls'), \
           Whole[i] = number('mpi_ns') / ranks, Wait[i] = number('mpi_wait_ns') / ranks, 0)
eval with_header
stats [*:*][*:*] csv every ::0::count - 1 using (keep(int($0) + 1)) nooutput
eval without_header

largest = 1; label_width = 0
do for [i = 1:count] {
    largest = measured(Whole[i]) ? larger(largest, Whole[i]) : largest
    label_width = larger(label_width, 8 + text_width(Name[i], 12))
}
row_height = 26.0
body = 10 + row_height * count + 50
note_1 = 'Waiting lasts until the last rank that a call needs has come. Transfer is the rest.'
note_2 = row_count > count ? sprintf('The longest %d of %d calls.', count, int(row_count)) : ''
caption = ''
array Title[3] = ['Waiting', 'Transfer', 'Not told apart']
array Colour[3] = [mpi_colour, transfer_colour, blocked_colour]
told_apart = sum [i = 1:count] measured(Wait[i])
do for [k = (told_apart ? 1 : 3):(told_apart < count ? 3 : 2)] {
    unused = add_entry(Title[k], Colour[k])
}
width = larger(width, 2 * margin + label_width + 440)
load 'page.gp'

left = margin + label_width; right = width - margin - 130
upper = header + 10; lower = upper + row_height * count
y = header
set label 'Waiting' at screen at_x(right + 56), at_y(y) right font bold(11) textcolor rgb grey
set label 'All calls' at screen at_x(right + 130), at_y(y) right font bold(11) textcolor rgb grey

unit = unit_size(largest / 2, 'ns'); value_width = 66
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set xrange [0:largest / unit * (right - left) / (right - left - value_width)]
set yrange [count + 0.5:0.5]
set xtics step(largest / unit, 6) offset 0, 0.4
unset ytics
set border 3 linecolor rgb grey
set label sprintf('Time of the mean rank (%s)', unit_name(largest / 2, 'ns')) \
    at screen at_x((left + right) / 2), at_y(lower + 33) center textcolor rgb ink
do for [i = 1:count] {
    y = upper + row_height * (i - 0.5)
    share = measured(Wait[i]) && Whole[i] > 0 ? sprintf('%.0f%%', 100 * Wait[i] / Whole[i]) : '–'
    set label Name[i] at screen at_x(left - 8), at_y(y) right textcolor rgb ink
    set label share at screen at_x(right + 56), at_y(y) right font face(11) textcolor rgb ink
    set label amount_label(Calls[i], 'count') \
        at screen at_x(right + 130), at_y(y) right font face(11) textcolor rgb ink
    if (measured(Whole[i])) {
        set label amount_label(Whole[i], 'ns') at Whole[i] / unit, i offset 0.6, 0 font face(11) \
            textcolor rgb ink
    }
}
waited(i) = measured(Wait[i]) ? Wait[i] : 0
plot Whole using (0):1:(0):(Whole[$1] / unit):($1 - 0.3):($1 + 0.3): \
         (rgb_of(Colour[measured(Wait[$1]) ? 2 : 3])) with boxxyerror linecolor rgb variable, \
     Whole using (0):1:(0):(waited($1) / unit):($1 - 0.3):($1 + 0.3) \
         with boxxyerror linecolor rgb Colour[1]
unset multiplot
unset output
