# The first event, IPC and misses along the hottest source file.
# Lines at either end with less than this share of every panel are left off the axis.
least_share = 0.002
load 'style.gp'
load 'panels.gp'

count = words(rows)
array Line[count]; array Name[count]; array Ipc[count]; array Low[count]; array High[count]
array Value[count * (panels + 1)]
slot(i) = panel * count + i
listed = ' '.rows.' '
last = 0; kept = 0
do for [r in rows] { last = larger(last, int(r)) }
keep(i) = (Line[i] = number('line'), Name[i] = text('function'), Ipc[i] = number(ipc), \
           Low[i] = number(ipc.'_low'), High[i] = number(ipc.'_high'), \
           sum [p = 0:panels] (panel = p, \
                               Value[slot(i)] = number(p ? of_panel('measure') : 'percent'), 0))
visit(r) = (row = r, strstrt(listed, sprintf(' %d ', r)) ? (kept = kept + 1, keep(kept)) : 0)
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

# A line that was inlined into several functions has a row for each: its bar is their sum.
array Owner[count]
i = 0
do for [owner in owners] { i = i + 1; Owner[i] = int(owner) }
from = Line[1]; to = Line[1]; reach = 0
do for [panel = 0:panels] {
    do for [i = 1:count] {
        part = measured(Value[slot(i)]) ? Value[slot(i)] : 0
        Value[slot(i)] = 0
        Value[slot(Owner[i])] = Value[slot(Owner[i])] + part
        if (part >= least_share * (panel ? of_panel('total') : 100)) {
            from = smaller(from, Line[i]); to = larger(to, Line[i])
        }
    }
}
do for [i = 1:count] {
    reach = measured(Ipc[i]) ? larger(reach, smaller(High[i], 1.5 * Ipc[i])) : reach
}

panel_height = 104.0
body = panel_height * (panels + 1 + (reach > 0)) + 42
heading = 'Along '.file
note_1 = reach > 0 ? ipc_note : ''
note_2 = simulated ? simulated_note : ''
note_3 = skid ? skid_note : ''
load 'page.gp'

left = margin + 44; right = width - margin
pad = larger(1, 0.03 * (to - from))
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set xrange [from - pad:to + pad]
set xtics larger(1, step(to - from + 2 * pad, 14)) offset 0, 0.4
set ytics offset 0.4, 0
set border 3 linecolor rgb grey
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
half = larger(0.35, (to - from) / 500.0)
upper = header
# Panel -1 is IPC.
do for [place = 0:panels + (reach > 0)] {
    panel = reach == 0 || place == 0 ? place : place == 1 ? -1 : place - 1
    lower = upper + panel_height - 8
    set tmargin at screen at_y(upper + 22); set bmargin at screen at_y(lower)
    set format x (place == panels + (reach > 0) ? '%.0f' : '')
    if (place == panels + (reach > 0)) {
        set label 'Line of '.file at screen at_x((left + right) / 2), at_y(lower + 33) center \
            textcolor rgb ink
    }
    peak = 1; unit = 1; title = ipc_axis; largest = reach
    if (panel >= 0) {
        do for [i = 1:count] { peak = Value[slot(i)] > Value[slot(peak)] ? i : peak }
        largest = Value[slot(peak)]
        power = largest < 1e4 ? 0 : smaller(floor(log10(largest / 2) / 3), 4)
        unit = 1e3 ** power
        title = (panel ? capital(of_panel('label')) : 'Share of '.event.' (%)') \
                .(power > 0 ? ', in '.word('thousands millions billions trillions', power) : '')
        if (largest > 0) {
            set label sprintf('most: line %.0f, %s', Line[peak], Name[peak]) \
                at screen at_x(right), at_y(upper + 10) right font face(11) textcolor rgb grey
        }
    }
    span = largest > 0 ? largest / unit : 1
    set yrange [0:step(span, 4) * ceil(span / step(span, 4))]
    set ytics step(span, 4)
    set label title at screen at_x(left), at_y(upper + 10) font bold(12) textcolor rgb ink
    if (panel < 0) {
        plot Line using (Line[$1]):(Low[$1]):(0):(smaller(High[$1], reach) - Low[$1]) \
                 with vectors nohead linewidth 1.2 linecolor rgb ink, \
             Line using (Line[$1]):(Ipc[$1]) with points pointtype 7 pointsize 0.5 \
                 linecolor rgb ink
    } else {
        colour = value(word('blue vermilion green purple', panel + 1))
        plot Line using (Line[$1]):(0):(Line[$1] - half):(Line[$1] + half):(0): \
            (Value[slot(int($1))] / unit) with boxxyerror linecolor rgb colour
    }
    unset label
    upper = upper + panel_height
}
unset multiplot
unset output
