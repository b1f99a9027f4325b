# Draws a ranking as labelled bars in colour, from upper down and as far as right. The axis
# counts in multiples of unit.
left = margin + label_width
lower = upper + row_height * count
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
span = larger(largest, 1e-9) / unit
set xrange [0:span * (right - left) / (right - left - value_width)]
set yrange [count + 0.5:0.5]
set xtics larger(step(span, larger(2, (right - left - value_width) / 60)), least_step) offset 0, 0.4
unset ytics
set border 3 linecolor rgb grey
unset grid
set label axis at screen at_x(centred(axis, 12, (left + right) / 2)), at_y(lower + 33) center \
    font fitted(axis, 12) textcolor rgb ink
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
bar_colour(i) = rgb_of(Activity[i] ne '' ? activity_colour(Activity[i]) : colour)
plot Row using (0):1:(0):(Size[$1] / unit):($1 - 0.3):($1 + 0.3):(bar_colour(int($1))) \
    with boxxyerror linecolor rgb variable
unset label
