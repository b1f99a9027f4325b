# The rows that changed most, before and after.
top = 12
load 'style.gp'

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
    label_width = larger(label_width, 8 + widest)
}
power = is_time ? (largest < 1e9 ? 2 : 3) : smaller(floor(log10(larger(largest, 10) / 10) / 3), 4)
unit = 1e3 ** power
axis = measure.(is_time ? (power == 2 ? ' (ms)' : ' (s)') : power == 0 ? '' : \
                ' ('.word('thousands millions billions trillions', power).')')

heading = 'Before and after'
note_1 = 'Grey: before. Below it, after: red if worse, blue if better, dark grey if within noise.'
note_2 = 'Error bars: the 95% interval of the change, from ' \
         .(repeated ? 'run-to-run noise.' : 'sampling noise only.')
width = larger(width, 2 * margin + label_width + 420)
row_height = 34.0
body = row_height * count + 48
load 'page.gp'

left = margin + label_width; right = width - margin - 150
upper = header; lower = upper + row_height * count
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
span = 1.08 * largest / unit
set xrange [0:span]; set yrange [count + 0.5:0.5]
set xtics step(span, larger(2, (right - left) / 60)) offset 0, 0.4
unset ytics
set border 3 linecolor rgb grey
set grid xtics linetype 1 linecolor rgb faint linewidth 0.6
set label axis at screen at_x(centred(axis, 12, (left + right) / 2)), at_y(lower + 33) center \
    textcolor rgb ink
array Kind[count]
colour_of(kind) = kind == 2 ? red : kind == 1 ? blue : grey
do for [i = 1:count] {
    verdict = of_row('verdict', i); detail = of_row('detail', i)
    Kind[i] = verdict eq 'worse' ? 2 : verdict eq 'better' ? 1 : 0
    y = upper + row_height * (i - 0.5)
    set label of_row('name', i) at screen at_x(left - 8), at_y(y - (detail ne '' ? 6 : 0)) right \
        textcolor rgb ink
    set label detail at screen at_x(left - 8), at_y(y + 6) right font face(10) textcolor rgb grey
    set label of_row('change', i) at screen at_x(right + 66), at_y(y) right font face(11) \
        textcolor rgb colour_of(Kind[i])
    set label verdict at screen at_x(right + 74), at_y(y) font face(11) \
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
