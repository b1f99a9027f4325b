# Opens a page with time from left to right, and a lane for each rank or thread. Unless scale_top
# is 0, a scale on the right says that a full lane stands for that much of scale_name.
lane_name(k) = value(sprintf('lane_%d', k))
label_width = 0
do for [k = 0:lanes - 1] { label_width = larger(label_width, text_width(lane_name(k), 11)) }
lane_height = larger(14.0, smaller(110.0, 260.0 / lanes))
room_above = entries ? 10 : 34
body = room_above + lane_height * lanes + 52
note_2 = sprintf('Steps of %g s. Blank: no samples, as while ', interval) \
         .(paused ? 'the program had paused the measurement, or ' : '').'a thread did not run.'
note_3 = each > 1 ? sprintf('Each lane pools up to %d neighbours.', each) : ''
load 'page.gp'

left = margin + label_width + 10; right = width - margin - (scale_top > 0 ? 68 : 20)
upper = header + room_above; lower = upper + lane_height * lanes
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set border 1 linecolor rgb grey
set xrange [begin:end]; set yrange [lanes:0]
set xtics step(end - begin, 10) offset 0, 0.3
unset ytics
set label 'Time since the start (s)' at screen at_x((left + right) / 2), at_y(lower + 35) center \
    textcolor rgb ink
filled = 1 - smaller(0.12, 6 / lane_height)
do for [k = 0:lanes - 1] {
    set label lane_name(k) at screen at_x(left - 8), at_y(upper + lane_height * (k + 1 - filled / 2)) \
        right font face(11) textcolor rgb ink
    set arrow from begin, k + 1 to end, k + 1 nohead back linecolor rgb faint linewidth 0.6
}

# Low lanes have room for only one scale, which is that of all.
scale_label(x) = x < 1e4 ? sprintf('%g', x) : gprintf('%.1s%c', x)
do for [k = 0:(scale_top == 0 ? -1 : lane_height >= 60 ? lanes - 1 : 0)] {
    marks = lane_height >= 100 ? 2 : 1
    base = upper + lane_height * (k + 1); rise = lane_height * filled
    set arrow from screen at_x(right + 4), at_y(base) to screen at_x(right + 4), at_y(base - rise) \
        nohead linecolor rgb grey
    do for [mark = 0:marks] {
        y = base - rise * mark / marks
        set arrow from screen at_x(right + 4), at_y(y) to screen at_x(right + 7), at_y(y) nohead \
            linecolor rgb grey
        set label scale_label(real(scale_top) * mark / marks) at screen at_x(right + 10), \
            at_y(y - (mark == 0 && lane_height >= 60 ? 4 : 0)) font face(9) textcolor rgb ink
    }
}
if (scale_top > 0) {
    set label scale_name at screen at_x(width - margin - 4), at_y((upper + lower) / 2) center \
        rotate by 90 font face(11) textcolor rgb ink
}

if (delay > begin) {
    set object rectangle from begin, 0 to smaller(delay, end), lanes back fillcolor rgb '#f2f2f2' \
        fillstyle solid 1 noborder
    if (delay - begin > 0.08 * (end - begin)) {
        set label '--delay' at (begin + smaller(delay, end)) / 2, lanes / 2.0 center \
            font face(11) textcolor rgb grey
    }
}

# Steps overlap a little, or the background would show between them.
starts(unused) = column('time')
stops(unused) = smaller(end, column('time') + column('seconds') + 0.5 * (end - begin) / (right - left))
level(share) = column('lane') + 1 - filled * smaller(share, 1)
