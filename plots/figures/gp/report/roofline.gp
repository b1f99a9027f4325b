# The hottest loops under the ceilings of one core; a circle's area is the loop's share.
top = 10
load 'style.gp'

count = smaller(top, words(rows))
array Row[count]; array Share[count]; array Name[count]; array Detail[count]
array Intensity[count]; array Gflops[count]
do for [i = 1:count] { Row[i] = int(word(rows, i)) }
keep(i) = (Name[i] = value('loop_'.row), Detail[i] = value('function_'.row), \
           Share[i] = number('percent'), Intensity[i] = number('flops_per_byte'), \
           Gflops[i] = number('gflops_est'), 0)
visit(r) = (row = r, sum [k = 1:count] (Row[k] == r ? keep(k) : 0))
eval with_header
stats [*:*][*:*] csv using (visit(int($0))) nooutput
eval without_header

peak_gflops = real(peak_gflops)
array Roof[4] = ['L1', 'L2', 'L3', 'Memory']
array Bandwidth[4] = [l1_gb_per_s, l2_gb_per_s, l3_gb_per_s, memory_gb_per_s]
array Colour[4] = ['#b4d7ee', sky, '#3f48e0', navy]
roofs = sum [k = 1:4] measured(Bandwidth[k])
figure_of(x) = x >= 99.5 ? sprintf('%.0f', x) : x >= 0.995 ? sprintf('%.1f', x) : sprintf('%.2g', x)
rate_label(i) = figure_of(Gflops[i]).' GFLOP/s'

# The axes reach past every loop, and past the corner of every roof.
least_x = 0.1; most_x = 1.0; least_y = peak_gflops / 30; most_y = peak_gflops
label_width = 190; in_registers = 0
do for [k = 1:4] {
    if (measured(Bandwidth[k])) {
        least_x = smaller(least_x, peak_gflops / Bandwidth[k])
        most_x = larger(most_x, peak_gflops / Bandwidth[k])
    }
}
do for [i = 1:count] {
    if (measured(Intensity[i])) {
        least_x = smaller(least_x, Intensity[i]); most_x = larger(most_x, Intensity[i])
    } else {
        in_registers = 1
    }
    least_y = smaller(least_y, Gflops[i]); most_y = larger(most_y, Gflops[i])
    widest = larger(text_width(Name[i], 12) + 52, text_width(Detail[i], 10) + 92)
    label_width = larger(label_width, widest)
}
least_x = least_x / 2.5; most_x = most_x * 3; least_y = least_y / 2.5; most_y = most_y * 2

note_1 = 'Loops are estimated from their iterations. Bandwidths are of loads. The peak is that of ' \
         .'double precision; single reaches twice it.'
note_2 = 'The area of a circle is the share of '.event.'.' \
         .(in_registers ? ' A loop on the right edge touches no memory.' : '')
width = larger(width, 2 * margin + label_width + 440)
body = larger(400, 30 * count + 16 * roofs + 80)
load 'page.gp'

left = margin + 52; right = width - margin - label_width - 54
upper = header + 6; lower = header + body - 52
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set logscale xy
set xrange [least_x:most_x]; set yrange [least_y:most_y]
set xtics offset 0, 0.4 format '%g'; set ytics offset 0.4, 0 format '%g'
set border 3 linecolor rgb grey
set grid xtics ytics linetype 1 linecolor rgb faint linewidth 0.6
set label 'FLOPs per byte' at screen at_x((left + right) / 2), at_y(lower + 33) center \
    textcolor rgb ink
set label 'GFLOP/s of one thread' at screen at_x(margin + 6), at_y((upper + lower) / 2) center \
    rotate by 90 textcolor rgb ink

# The roofs, and their key.
key_x = right + 54; y = upper + 6
key_line = 'set arrow from screen at_x(key_x - 24), at_y(y) to screen at_x(key_x - 6), at_y(y) ' \
           .'nohead linewidth 2 linecolor rgb colour'
key_text = 'set label name at screen at_x(key_x), at_y(y) textcolor rgb ink; set label amount ' \
           .'at screen at_x(width - margin), at_y(y) right font face(11) textcolor rgb ink'
colour = ink; name = 'Peak'; amount = figure_of(peak_gflops).' GFLOP/s'
eval key_line; eval key_text
peak_from = least_x
do for [k = 1:4] {
    if (measured(Bandwidth[k])) {
        corner = peak_gflops / Bandwidth[k]
        peak_from = peak_from == least_x ? corner : smaller(peak_from, corner)
        start = larger(least_x, least_y / Bandwidth[k])
        colour = Colour[k]; name = Roof[k]; amount = figure_of(Bandwidth[k]).' GB/s'; y = y + 16
        set arrow from start, start * Bandwidth[k] to corner, peak_gflops nohead linewidth 2 \
            linecolor rgb colour
        eval key_line; eval key_text
    }
}
set arrow from peak_from, peak_gflops to most_x, peak_gflops nohead linewidth 2 linecolor rgb ink

# From here on, places are in points.
array X[count]; array Y[count]; array Radius[count]
x_scale = (right - left) / log(most_x / least_x); y_scale = (lower - upper) / log(most_y / least_y)
y_of(gflops) = lower - y_scale * log(gflops / least_y)
do for [i = 1:count] {
    if (!measured(Intensity[i])) { Intensity[i] = most_x }
    X[i] = left + x_scale * log(Intensity[i] / least_x); Y[i] = y_of(Gflops[i])
    Radius[i] = 12 * sqrt(real(Share[i]) / Share[1])
}

roof_y(k, x) = y_of(smaller(peak_gflops, Bandwidth[k] * least_x * exp((x - left) / x_scale)))
is_in_use(x, y) = (sum [k = 1:4] (measured(Bandwidth[k]) && abs(y - roof_y(k, x)) < 10)) > 0
list_y = y + 16
load 'circles.gp'

do for [i = 1:count] {
    y = list_y + 30 * (i - 0.5)
    set label sprintf('%d', i) at screen at_x(key_x - 8), at_y(y - 6) right font bold(12) \
        textcolor rgb ink
    set label Name[i] at screen at_x(key_x), at_y(y - 6) textcolor rgb ink
    set label Detail[i] at screen at_x(key_x), at_y(y + 6) font face(10) textcolor rgb grey
    set label share_label(Share[i]) at screen at_x(width - margin), at_y(y - 6) right \
        font face(11) textcolor rgb ink
    set label rate_label(i) at screen at_x(width - margin), at_y(y + 6) right font face(10) \
        textcolor rgb grey
}
plot Row using (Intensity[$1]):(Gflops[$1]) with points pointtype 7 pointsize 0.25 linecolor rgb ink
unset multiplot
unset output
