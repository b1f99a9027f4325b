# Draws the rows' shares of the first event, their IPC where it was measured, and any stacks.
measure = 'percent'
label_width = 0
load 'ranking.gp'

if (!exists('stacks')) { stacks = 0 }
of_stack(name, s) = value(sprintf('stack_%s_%d', name, s))
room_below = sum [s = 1:stacks] (30 * smaller(top, words(of_stack('rows', s))) + 80)

has_ipc = largest_ipc > 0
row_height = 30.0
body = row_height * count + 52 + room_below
width = larger(width, 2 * margin + label_width + 250 + (has_ipc || stacks ? 210 : 0))
note_1 = has_ipc ? ipc_note : ''
load 'page.gp'

upper = header
right = width - margin - (has_ipc ? 210 : 0)
colour = blue
axis = 'Share of '.event.' (%)'
size_label(x) = share_label(x)
value_width = 54; unit = 1; least_step = 0
load 'bars.gp'

if (has_ipc) {
    # The axis follows the estimates: a very wide interval runs off it, with an arrowhead.
    reach = largest_ipc
    do for [i = 1:count] {
        reach = measured(High[i]) ? larger(reach, smaller(High[i], 1.5 * largest_ipc)) : reach
    }
    reach = step(reach, 5) * ceil(1.02 * reach / step(reach, 5))
    left = right + 20; right = width - margin - 34
    set lmargin at screen at_x(left); set rmargin at screen at_x(right)
    set xrange [0:reach]
    set xtics step(reach, 5) offset 0, 0.4
    set grid xtics linetype 1 linecolor rgb faint linewidth 0.6
    set label ipc_axis at screen at_x((left + right) / 2), at_y(lower + 33) \
        center textcolor rgb ink
    do for [i = 1:count] {
        set arrow from 0, i to reach, i nohead back linecolor rgb faint linewidth 0.6
        set label (measured(Ipc[i]) ? sprintf(Ipc[i] > 0 && Ipc[i] < 0.01 ? '%.1g' : '%.2f', Ipc[i]) : '–') \
            at screen at_x(width - margin), first i right font face(11) textcolor rgb ink
        if (measured(Ipc[i]) && measured(Low[i]) && measured(High[i])) {
            set arrow from Low[i], i to smaller(High[i], reach), i \
                size screen at_x(High[i] > reach ? 7 : 3), (High[i] > reach ? 25 : 90) fixed \
                linecolor rgb ink linewidth 1.2 front
            set arrow from Ipc[i], i to Low[i], i size screen at_x(3), 90 fixed \
                linecolor rgb ink linewidth 1.2 front
        }
    }
    plot Row using (Ipc[$1]):1 with points pointtype 7 pointsize 0.6 linecolor rgb ink
    unset label; unset arrow; unset grid
}
do for [s = 1:stacks] {
    load 'stack.gp'
}
unset multiplot
unset output
