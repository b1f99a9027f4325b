# The hottest loops as IPC against misses; a circle's area is the loop's share of the first event.
top = 10
load 'style.gp'
load 'panels.gp'

name_label(unused) = base_name(text('loop'))
detail_label(unused) = text('function')
label_width = 0; measure = mpki
load 'ranking.gp'
array Mpki[count]
do for [i = 1:count] { Mpki[i] = Size[i] }
most_mpki = larger(largest, 0.1)
measure = 'percent'
load 'ranking.gp'

heading = 'Loops: IPC against misses'
note_1 = ipc_note
note_2 = 'The area of a circle is the share of '.event.'. '.(simulated ? simulated_note : '')
width = larger(width, 2 * margin + label_width + 500)
body = larger(360, 30 * count + 60)
load 'page.gp'

left = margin + 48; right = width - margin - label_width - 96
upper = header + 6; lower = header + body - 52
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
reach = 0
do for [i = 1:count] { reach = larger(reach, smaller(High[i], 1.5 * largest_ipc)) }
# The axes leave room for the largest circle on every side.
x_span = 1.24 * most_mpki
set xrange [-0.12 * most_mpki:1.12 * most_mpki]
set yrange [-0.1 * reach:1.1 * reach]
set xtics 0, step(most_mpki, 6) offset 0, 0.4
set ytics 0, step(reach, 6) offset 0.4, 0
set border 3 linecolor rgb grey
set grid xtics ytics linetype 1 linecolor rgb faint linewidth 0.6
axis = capital(misses).' per 1,000 instructions (MPKI)'
set label axis at screen at_x(centred(axis, 12, (left + right) / 2)), at_y(lower + 33) center \
    textcolor rgb ink
set label ipc_axis at screen at_x(margin + 6), at_y((upper + lower) / 2) center rotate by 90 \
    textcolor rgb ink

array X[count]; array Y[count]; array Radius[count]
do for [i = 1:count] {
    X[i] = left + (right - left) * (Mpki[i] + 0.12 * most_mpki) / x_span
    Y[i] = lower - (lower - upper) * (Ipc[i] + 0.1 * reach) / (1.2 * reach)
    Radius[i] = 24 * sqrt(real(Size[i]) / largest)
}
is_in_use(x, y) = 0
load 'circles.gp'

do for [i = 1:count] {
    y = upper + 30 * (i - 0.5)
    set label sprintf('%d', i) at screen at_x(right + 32), at_y(y - 6) right font bold(12) \
        textcolor rgb ink
    set label Name[i] at screen at_x(right + 40), at_y(y - 6) textcolor rgb ink
    set label Detail[i] at screen at_x(right + 40), at_y(y + 6) font face(10) textcolor rgb grey
    set label share_label(Size[i]) at screen at_x(width - margin), at_y(y - 6) right \
        font face(11) textcolor rgb ink
}
plot Row using (Mpki[$1]):(Low[$1]):(0):(smaller(High[$1], reach) - Low[$1]) with vectors nohead \
         linewidth 1.2 linecolor rgb ink, \
     Row using (Mpki[$1]):(Ipc[$1]) with points pointtype 7 pointsize 0.25 linecolor rgb ink
unset multiplot
unset output
