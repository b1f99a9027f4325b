# Speed-up and efficiency of the whole run, and of the functions that lose most.
load 'style.gp'

count = words(rows)
array Row[count]; array Workers[points]
array Speedup[count * points]; array Efficiency[count * points]
do for [i = 1:count] { Row[i] = int(word(rows, i)) }
place(i, p) = (i - 1) * points + p
keep(i, p) = (Workers[p] = number('workers'), Speedup[place(i, p)] = number('speedup'), \
              Efficiency[place(i, p)] = 100 * number('efficiency'), 0)
visit(r) = (row = r, sum [k = 1:count] (r >= Row[k] && r < Row[k] + points ? \
                                        keep(k, r - Row[k] + 1) : 0))
eval with_header
stats [*:*][*:*] csv every ::0::Row[count] + points - 1 using (visit(int($0))) nooutput
eval without_header

ideal = real(Workers[points]) / Workers[1]
least = 1; most = ideal; best = 100
do for [k = 1:count * points] {
    if (measured(Speedup[k])) {
        least = smaller(least, Speedup[k]); most = larger(most, Speedup[k])
        best = larger(best, Efficiency[k])
    }
}
array Drawn[count]
drawn = 0
do for [i = 1:count] {
    if (measured(Speedup[place(i, 1)])) { drawn = drawn + 1; Drawn[drawn] = i }
}
colour_of(k) = series_colour(k)
mark_of(k) = int(word('7 5 9 13 11 6 4', k))

heading = 'Scaling'
note_1 = finding
note_2 = finding_end
note_3 = 'A function counts by its slowest worker, the whole run by its elapsed time. Dashed: ideal.'
body = 298.0 + 18 * ((drawn + 1) / 2)
load 'page.gp'

upper = header + 8; lower = header + 240
do for [k = 1:drawn] {
    x = margin + 8 + (k - 1) % 2 * 364; y = lower + 56 + 18 * ((k - 1) / 2)
    set label value(sprintf('name_%d', Drawn[k])) at screen at_x(x), at_y(y) offset 1, -0.25 \
        font face(11) textcolor rgb ink point pointtype mark_of(k) pointsize 0.6 linecolor rgb colour_of(k)
}
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set logscale x 2
set xrange [Workers[1] / ideal ** 0.04:Workers[points] * ideal ** 0.04]
set xtics (sprintf('%.0f', Workers[1]) Workers[1]) offset 0, 0.4
shown = Workers[1]
do for [p = 2:points] {
    if (real(Workers[p]) / shown > ideal ** (0.028 * larger(4, strlen(sprintf('%.0f', Workers[p]))) + 0.01)) {
        set xtics add (sprintf('%.0f', Workers[p]) Workers[p])
        shown = Workers[p]
    }
}
do for [panel = 0:1] {
    left = margin + 66 + 370 * panel; right = left + 284
    set lmargin at screen at_x(left); set rmargin at screen at_x(right)
    set label 'Workers (ranks × threads)' at screen at_x((left + right) / 2), at_y(lower + 33) center \
        textcolor rgb ink
    set label (panel ? 'Efficiency (%)' : 'Speed-up') \
        at screen at_x(left - (panel ? 44 : 60)), at_y((upper + lower) / 2) center rotate by 90 textcolor rgb ink
    if (panel) {
        unset logscale y
        set yrange [0:1.08 * smaller(best, 200)]; set ytics step(smaller(best, 200), 6)
    } else {
        set logscale y 2
        set yrange [larger(least, 1.0 / 16) / 1.1:1.1 * most]
        factor = most > 4096 ? 4 : 2
        set ytics factor
    }
    height_of(k, p) = panel ? Efficiency[place(Drawn[k], p)] : Speedup[place(Drawn[k], p)]
    plot Workers using (Workers[$1]):(panel ? 100 : Workers[$1] / Workers[1]) \
             with lines dashtype 2 linecolor rgb grey, \
         for [k = drawn:1:-1] Workers using (Workers[$1]):(height_of(k, int($1))) with linespoints \
             linewidth (k == 1 ? 2.4 : 1.4) pointtype mark_of(k) pointsize 0.6 \
             linecolor rgb colour_of(k)
    unset label
}
unset multiplot
unset output
