# POP's efficiencies at each count of workers. The first is the product of the others.
load 'style.gp'

factors = 'parallel_efficiency load_balance serialisation_efficiency transfer_efficiency ' \
          .'thread_efficiency'
array Title[5] = ['Parallel efficiency', 'Load balance', 'Serialisation', 'Transfer', 'Threads']
array Workers[points]; array Factor[5 * points]
keep(p) = (Workers[p] = number('workers'), \
           sum [f = 1:5] (Factor[5 * (p - 1) + f] = 100 * number(word(factors, f)), 0))
eval with_header
stats [*:*][*:*] csv using (row = int($0), keep(row + 1)) nooutput
eval without_header

colour_of(k) = series_colour(k)
mark_of(k) = int(word('7 5 9 13 11', k))
heading = 'Which efficiency falls'
note_1 = finding
note_2 = finding_end
note_3 = 'The parallel efficiency is the product of the others. Dashed: 80%, which is acceptable.'
body = 290.0
load 'page.gp'

left = margin + 50; right = width - margin - 160; upper = header + 8; lower = header + 240
do for [k = 1:5] {
    set label Title[k] at screen at_x(right + 28), at_y(upper + 20 * k - 10) offset 1, -0.25 \
        textcolor rgb ink point pointtype mark_of(k) pointsize 0.6 linecolor rgb colour_of(k)
}
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
span = real(Workers[points]) / Workers[1]
set logscale x 2
set xrange [Workers[1] / span ** 0.04:Workers[points] * span ** 0.04]
set xtics (sprintf('%.0f', Workers[1]) Workers[1]) offset 0, 0.4
shown = Workers[1]
do for [p = 2:points] {
    if (real(Workers[p]) / shown > span ** 0.07) {
        set xtics add (sprintf('%.0f', Workers[p]) Workers[p])
        shown = Workers[p]
    }
}
set yrange [0:105]; set ytics 20
set label 'Workers (ranks × threads)' at screen at_x((left + right) / 2), at_y(lower + 33) center \
    textcolor rgb ink
set label 'Efficiency (%)' at screen at_x(left - 44), at_y((upper + lower) / 2) center \
    rotate by 90 textcolor rgb ink
plot 80 with lines dashtype 2 linecolor rgb grey, \
     Workers using (Workers[$1]):(Factor[5 * int($1) - 4]) with linespoints linewidth 4 \
         pointtype mark_of(1) pointsize 0.9 linecolor rgb colour_of(1), \
     for [k = 5:2:-1] Workers using (Workers[$1]):(Factor[5 * (int($1) - 1) + k]) with linespoints \
         linewidth 1.6 pointtype mark_of(k) pointsize 0.6 linecolor rgb colour_of(k)
unset multiplot
unset output
