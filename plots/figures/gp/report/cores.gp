# Each CPU's share of the first event and its IPC, in topology order, above the machine's levels.
load 'style.gp'

eval with_header
array Share[count]; array Ipc[count]; array Low[count]; array High[count]; array Cpu[count]

# Id[slot(level, i)] names the group that holds the i-th CPU, or is '' if the machine has none.
levels = 'core l3 numa package host'
titles = 'Core L3 NUMA Package Host'
array Id[5 * count]
slot(level, i) = (level - 1) * count + i
index_label(x) = measured(x) ? sprintf('%.0f', x) : ''
keep(i) = (row = first_row + i - 1, Share[i] = number('percent'), \
           Cpu[i] = index_label(number('cpu')), \
           Ipc[i] = number('ipc'), Low[i] = number('ipc_low'), High[i] = number('ipc_high'), \
           Id[slot(5, i)] = text('host'), \
           sum [k = 1:4] (Id[slot(k, i)] = index_label(number(word(levels, k))), 0))
visit(i) = i >= 1 && i <= count ? keep(i) : 0
stats csv every ::0::first_row + count - 1 using (visit(int($0) + 1 - first_row)) nooutput
eval without_header

# Group[slot(level, i)] counts the groups of that level up to the i-th CPU.
array Group[5 * count]
differs(level, i) = Id[slot(level, i)] ne Id[slot(level, i - 1)]
starts(level, i) = i == 1 ? 1 : differs(level, i) || differs(5, i)
groups(level) = Group[slot(level, count)]
array Named[5]
do for [level = 1:5] {
    n = 0
    Named[level] = sum [k = 1:count] \
        (n = n + starts(level, k), Group[slot(level, k)] = n, Id[slot(level, k)] ne '')
}
largest = 1e-9; largest_ipc = 0; digits = 1
do for [i = 1:count] {
    largest = measured(Share[i]) ? larger(largest, Share[i]) : largest
    largest_ipc = measured(Ipc[i]) ? larger(largest_ipc, Ipc[i]) : largest_ipc
    digits = larger(digits, strlen(Cpu[i]))
}

left = margin + 66
right = width - margin
pitch = (right - left) / count
shown(level) = Named[level] > 0 && (right - left) / groups(level) >= 3
has_ipc = largest_ipc > 0
share_height = has_ipc ? 170.0 : 230.0; ipc_height = 130.0; band = 20.0
body = share_height + (has_ipc ? ipc_height + 18 : 0) + band * (1 + (sum [k = 1:5] shown(k))) + 22
heading = 'Share of '.event.(has_ipc ? ' and IPC' : '').' per CPU'
note_1 = has_ipc ? ipc_note.(spins ? ' IPC includes waiting.' : '') : ''
note_2 = "CPUs with samples, in topology order. CPU is the kernel's number; " \
         ."the levels are hwloc's logical indexes."
note_3 = hosts_left_out == 0 ? '' : \
         sprintf('The busiest of %d hosts; %s has them all.', hosts_left_out + 1, csv)
load 'page.gp'

set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set xrange [0.5:count + 0.5]
unset xtics
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6

# The colour changes with the outermost level that has several groups.
outer = groups(5) > 1 ? 5 : groups(4) > 1 ? 4 : groups(3) > 1 ? 3 : 2
shade(i) = Group[slot(outer, i)] % 2 ? rgb_of(blue) : rgb_of(sky)
half = pitch < 5 ? 0.5 : smaller(0.4, 40 / pitch)
upper = header + 4; lower = upper + share_height
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set yrange [0:1.12 * largest]
set ytics step(largest, 6)
axis = 'Share of '.event.' (%)'
set label (text_width(axis, 12) <= share_height ? axis : 'Share (%)') \
    at screen at_x(margin + 6), at_y((upper + lower) / 2) center rotate by 90 textcolor rgb ink
do for [i = 1:(pitch >= 40 && largest >= 0.5 ? count : 0)] {
    if (measured(Share[i])) {
        set label share_label(Share[i]) at i, Share[i] offset 0, 0.6 center font face(10) \
            textcolor rgb ink
    }
}
plot Cpu using 1:(0):($1 - half):($1 + half):(0):(Share[$1]):(shade(int($1))) \
    with boxxyerror linecolor rgb variable
unset label

if (has_ipc) {
    reach = largest_ipc
    do for [i = 1:count] {
        reach = measured(High[i]) ? larger(reach, smaller(High[i], 1.5 * largest_ipc)) : reach
    }
    upper = lower + 18; lower = upper + ipc_height
    set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
    set yrange [0:step(reach, 5) * ceil(1.02 * reach / step(reach, 5))]
    set ytics step(reach, 5)
    set label 'Instructions per cycle' at screen at_x(margin + 6), at_y((upper + lower) / 2) \
        center rotate by 90 textcolor rgb ink
    dense = pitch < 10
    plot Cpu using 1:(Low[$1]):(0):(High[$1] - Low[$1]) with vectors nohead \
             linewidth (dense ? 0.6 : 1.2) linecolor rgb (dense ? '#999999' : ink), \
         Cpu using 1:(Ipc[$1]) with points pointtype 7 pointsize (dense ? 0.28 : 0.6) \
             linecolor rgb ink
    unset label
}

# One band a level: a box for each group, with its name if that fits.
upper = lower + 4
set tmargin at screen at_y(upper); set bmargin at screen at_y(upper + 6 * band)
set yrange [6:0]
unset ytics; unset grid; unset border
stride(room, each) = 2 ** ceil(log(larger(1, room / each)) / log(2))
set label 'CPU' at screen at_x(left - 8), first 0.5 right font face(11) textcolor rgb ink
do for [i = 1:count:stride(6.4 * digits + (pitch < 12 ? 14 : 4), pitch)] {
    set label Cpu[i] at i, 0.5 center font face(10) textcolor rgb ink
}
y = 1
do for [level = 1:5] {
    if (shown(level)) {
        set label word(titles, level) at screen at_x(left - 8), first y + 0.5 right \
            font face(11) textcolor rgb ink
        start = 1
        do for [i = 1:count] {
            if (i == count ? 1 : starts(level, i + 1)) {
                id = Id[slot(level, i)]
                if (id ne '') {
                    set object rectangle from start - 0.5, y + 0.06 to i + 0.5, y + 0.94 back \
                        fillcolor rgb (Group[slot(level, i)] % 2 ? '#ececec' : '#d4d4d4') \
                        fillstyle solid 1 noborder
                    if (pitch * (i - start + 1) >= text_width(id, 10) + 1) {
                        set label id at (start + i) / 2.0, y + 0.5 center font face(10) \
                            textcolor rgb ink
                    }
                }
                start = i + 1
            }
        }
        y = y + 1
    }
}
plot -1
unset multiplot
unset output
