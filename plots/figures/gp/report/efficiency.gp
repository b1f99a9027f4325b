# POP's efficiencies as a tree for each step: a box is the product of those to its right.
load 'style.gp'

trees = words(rows)
factors = 'parallel_efficiency load_balance communication_efficiency ' \
          .'serialisation_efficiency transfer_efficiency thread_efficiency'
array Title[6] = ['Parallel efficiency', 'Load balance', 'Communication', 'Serialisation', \
                  'Transfer', 'Threads']
array Loss[6] = ['all time but useful work', 'ranks with more work than others', \
                 'the slowest rank in MPI', 'ranks that are slow in turns', \
                 'moving data, and latency', 'serial code, uneven threads']
array Parent[6] = [0, 1, 1, 3, 3, 1]
array Depth[6] = [0, 1, 1, 2, 2, 1]
array Level[6] = [1, 0, 1, 0.5, 1.5, 2]

array Factor[6 * trees]; array Step[trees]; array Ranks[trees]; array Seconds[trees]
keep(t) = (Step[t] = number('step'), Ranks[t] = number('ranks'), Seconds[t] = number('seconds'), \
           sum [f = 1:6] (Factor[6 * (t - 1) + f] = number(word(factors, f)), 0))
visit(r) = (row = r, sum [t = 1:trees] (r == int(word(rows, t)) ? keep(t) : 0))
eval with_header
stats [*:*][*:*] csv using (visit(int($0))) nooutput
eval without_header

box_width = 212.0; box_height = 52.0; pitch = 62.0
across = (width - 2 * margin - box_width) / 2
title_height = steps > 1 ? 24 : 0
tree_height = title_height + 3 * pitch + 6
body = trees * tree_height
caption = ''
note_1 = 'Each box is the product of those to its right, and names what it loses time to. ' \
         .'Start-up and finalisation are left out.'
note_2 = 'Blue: 80% or more, which counts as acceptable. Pale red: from 60%. Red: less.'
note_3 = left_out ? sprintf('%d shorter steps are only in the table.', left_out) : ''
load 'page.gp'

colour_of(x) = x >= 0.795 ? blue : x >= 0.595 ? pale_red : red
left_of(f) = margin + across * Depth[f]
top_of(t, f) = header + (t - 1) * tree_height + title_height + pitch * Level[f]
do for [t = 1:trees] {
    if (steps > 1) {
        name = sprintf('Step %.0f, %.0f rank%s, %.3g s: %s', Step[t], Ranks[t], \
                       Ranks[t] == 1 ? '' : 's', Seconds[t], value(sprintf('command_%d', t)))
        set label name at screen at_x(margin), at_y(header + (t - 1) * tree_height + 10) \
            font bold(fitting(12, bold_width(name, 12))) textcolor rgb ink
    }
    do for [f = 1:6] {
        x = left_of(f); y = top_of(t, f); share = Factor[6 * (t - 1) + f]
        set object rectangle from screen at_x(x), at_y(y) \
            to screen at_x(x + box_width), at_y(y + box_height) fillcolor rgb '#f4f4f4' back
        set object rectangle from screen at_x(x), at_y(y + box_height - 7) \
            to screen at_x(x + box_width), at_y(y + box_height) fillcolor rgb faint back
        if (measured(share)) {
            set object rectangle from screen at_x(x), at_y(y + box_height - 7) \
                to screen at_x(x + box_width * share), at_y(y + box_height) \
                fillcolor rgb colour_of(share) back
        }
        set label Title[f] at screen at_x(x + 8), at_y(y + 14) font bold(12) textcolor rgb ink
        set label (measured(share) ? sprintf('%.0f%%', 100 * share) : 'not known') \
            at screen at_x(x + box_width - 8), at_y(y + 14) right \
            font (measured(share) ? bold(14) : face(11)) textcolor rgb ink
        set label Loss[f] at screen at_x(x + 8), at_y(y + 32) font face(10) textcolor rgb grey

        if (Parent[f]) {
            from_x = left_of(Parent[f]) + box_width; bend = (from_x + x) / 2
            from_y = top_of(t, Parent[f]) + box_height / 2; to_y = y + box_height / 2
            set arrow from screen at_x(from_x), at_y(from_y) to screen at_x(bend), at_y(from_y) \
                nohead linecolor rgb grey
            set arrow from screen at_x(bend), at_y(from_y) to screen at_x(bend), at_y(to_y) \
                nohead linecolor rgb grey
            set arrow from screen at_x(bend), at_y(to_y) to screen at_x(x), at_y(to_y) \
                nohead linecolor rgb grey
        }
    }
}
unset border; unset tics
plot [0:1][0:1] -1 notitle
unset multiplot
unset output
