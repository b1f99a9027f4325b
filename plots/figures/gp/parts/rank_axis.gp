# Sets the margins, and names as many ranks as fit below the panel.
pitch = (right - left) / places
half = pitch < 5 ? 0.5 : smaller(0.4, 34 / pitch)
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set xrange [0.5:places + 0.5]
room = 7 * strlen(sprintf('%.0f', Rank[ranks])) + (pitch < 24 ? 16 : 4)
set xtics () offset 0, 0.3
do for [i = 1:places:int(2 ** ceil(log(larger(1, room / pitch)) / log(2)))] {
    set xtics add (sprintf('%.0f', Rank[(i - 1) * each + 1]) i)
}
set label 'Rank' at screen at_x((left + right) / 2), at_y(lower + 33) center textcolor rgb ink
set border 3 linecolor rgb grey
