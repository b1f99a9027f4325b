# A heat map of CPU time: a column for each rank, and a row for each hot function and activity.
most_places = 256
load 'style.gp'
load 'by_rank.gp'

# The file has `count` rows for each rank; name_K and detail_K name the K-th. Its numbers
# come first, where no text can shift them.
array Heat[count * places]; array Sum[count]; array Most[count]
slot(k, place) = (k - 1) * places + place
do for [k = 1:count] { Sum[k] = 0; Most[k] = 0 }
keep(r) = (i = r / count + 1, k = r % count + 1, at = slot(k, place_of(i)), \
           x = column(2), Rank[i] = k == 1 ? column(1) : Rank[i], \
           Heat[at] = (i - 1) % each ? larger(Heat[at], x) : x, \
           Sum[k] = Sum[k] + x, Most[k] = larger(Most[k], x), x)
eval with_header
stats csv using (keep(int($0))) nooutput
eval without_header
largest = larger(STATS_max, 1e-9)

name(k) = value(sprintf('name_%d', k))
detail(k) = value(sprintf('detail_%d', k))
label_width = 0
do for [k = 1:count] {
    widest = larger(text_width(name(k), 12), text_width(detail(k), 10))
    label_width = larger(label_width, 8 + widest)
}
width = larger(width, 2 * margin + label_width + 440)
row_height = 28.0
body = 34 + row_height * count + 48
heading = 'CPU time by rank and function'
note_1 = each == 1 ? '' : sprintf('Each column shows the largest time among %d ranks.', each)
note_2 = ''
load 'page.gp'

left = margin + label_width; right = width - margin - 104
upper = header + 34; lower = upper + row_height * count
load 'rank_axis.gp'
unset border; unset ytics
set yrange [count + 0.5:0.5]
set palette defined (0 '#f7fbff', 0.25 '#bfdcf0', 0.5 sky, 0.75 blue, 1 navy)
set cbrange [0:largest]
set cbtics step(largest, 4) offset 0, 2.1 font tic_font scale 0
set colorbox horizontal user origin screen at_x(right - 200), at_y(upper - 8) \
    size screen at_x(200), 8 / height noborder
set label 'CPU time (s)' at screen at_x(right - 212), at_y(upper - 12) right font face(11) \
    textcolor rgb ink
set label 'Mean' at screen at_x(right + 52), at_y(upper - 12) right font bold(11) textcolor rgb ink
set label 'Most' at screen at_x(right + 104), at_y(upper - 12) right font bold(11) textcolor rgb ink
do for [k = 1:count] {
    y = upper + row_height * (k - 0.5)
    set label name(k) at screen at_x(left - 8), at_y(y - (detail(k) ne '' ? 6 : 0)) right \
        textcolor rgb ink
    set label detail(k) at screen at_x(left - 8), at_y(y + 6) right font face(10) textcolor rgb grey
    set label seconds_label(Sum[k] / ranks) at screen at_x(right + 52), at_y(y) right \
        font face(11) textcolor rgb ink
    set label seconds_label(Most[k]) at screen at_x(right + 104), at_y(y) right \
        font face(11) textcolor rgb ink
    do for [p = 1:(pitch >= 40 ? places : 0)] {
        x = Heat[slot(k, p)]
        set label (x > 0 ? seconds_label(x) : '0') at p, k center front font face(11) \
            textcolor rgb (x > 0.62 * largest ? 'white' : ink)
    }
}
# Cells that touch overlap a little, or the background would show between them.
gap = pitch < 10 ? -0.6 / pitch : 1.5 / pitch
across(n) = (int(n) - 1) % places + 1
down(n) = (int(n) - 1) / places + 1
plot Heat using (across($1)):(down($1)):(across($1) - 0.5):(across($1) + 0.5 - gap): \
    (down($1) - 0.47):(down($1) + 0.47):(Heat[$1]) with boxxyerror linecolor palette z
unset multiplot
unset output
