# Draws the shares of stack s side by side, for each of its rows, below the panel that ends at lower.
rows = of_stack('rows', s); columns = of_stack('columns', s); parts = words(columns)
load 'ranking.gp'
array Part[count * parts]
slot(i, k) = (int(i) - 1) * parts + k
keep(i) = sum [p = 1:parts] (Part[slot(i, p)] = 100 * number(word(columns, p)), 0)
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header
part_end(i, k) = sum [p = 1:k] (measured(Part[slot(i, p)]) ? Part[slot(i, p)] : 0)

upper = lower + 96; lower = upper + row_height * count
left = margin + label_width; right = width - margin - 12
reach = 100
do for [i = 1:count] { reach = larger(reach, part_end(i, parts)) }
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set xrange [0:reach]; set yrange [count + 0.5:0.5]
set xtics 20 offset 0, 0.4
set label of_stack('title', s) at screen at_x(margin), at_y(upper - 30) font bold(12) \
    textcolor rgb ink

x = margin
array Part_colour[parts]
do for [k = 1:parts] {
    name = value(word(columns, k).'_name'); Part_colour[k] = value(word(columns, k).'_colour')
    set object rectangle from screen at_x(x), at_y(upper - 17) to screen at_x(x + 10), \
        at_y(upper - 7) fillcolor rgb Part_colour[k] fillstyle solid 1 noborder noclip
    set label name at screen at_x(x + 14), at_y(upper - 12) font face(11) textcolor rgb ink
    x = x + 28 + text_width(name, 11)
}
is_dark(colour) = rgb_of(colour) / 256 % 256 < 125
do for [i = 1:count] {
    y = upper + row_height * (i - 0.5)
    set label Name[i] at screen at_x(left - 8), at_y(y - 6) right textcolor rgb ink
    set label Detail[i] at screen at_x(left - 8), at_y(y + 6) right font face(10) textcolor rgb grey
    do for [k = 1:parts] {
        share = Part[slot(i, k)]; name = sprintf('%.0f', share)
        if (share / reach * (right - left) > text_width(name, 11) + 4) {
            set label name at part_end(i, k) - share / 2, i center front font face(11) \
                textcolor rgb (is_dark(Part_colour[k]) ? 'white' : ink)
        }
    }
}
plot for [k = 1:parts] Row using (0):(Part[slot($1, k)] > 0 ? $1 : NaN):(part_end($1, k - 1)): \
    (part_end($1, k)):($1 - 0.3):($1 + 0.3) with boxxyerror linecolor rgb Part_colour[k]
unset label
lower = lower - 16
