# A heat map of the bytes that each rank has sent to each other one.
most_places = 128
load 'style.gp'
load 'panels.gp'
load 'units.gp'

each = int(larger(ranks_a_row, \
                  2 ** ceil(log(larger(1, real(ranks) / most_places)) / log(2) - 1e-9)))
places = (int(ranks) + each - 1) / each
array Bytes[places * places]
do for [at = 1:places * places] { Bytes[at] = NaN }
add(at, x) = (Bytes[at] = measured(Bytes[at]) ? Bytes[at] + x : x, x)
eval with_header
stats csv using (add(int($1) / each * places + int($2) / each + 1, $4)) nooutput
eval without_header
total = STATS_sum
stats Bytes using (larger(Bytes[$1], 1) + 0 * Bytes[$1]) nooutput
least = STATS_min; largest = STATS_max

# Routes may differ by many powers of ten, and the faint ones must still show.
is_logarithmic = largest > 100 * least
shade(x) = is_logarithmic ? log(larger(x, 1) / least) / log(largest / least) : x / largest
amount(s) = is_logarithmic ? least * (largest / least) ** s : s * largest

side = smaller(560.0, 90.0 * places)
body = 14 + larger(side, 140) + 48
note_1 = sprintf('%s in all. White: no message. Collectives are left out.', \
                 amount_label(total, 'bytes'))
note_2 = each == 1 ? '' : sprintf('Each cell adds up %d senders and %d receivers.', each, each)
caption = ''
load 'page.gp'

left = margin + 58; right = left + side; upper = header + 14; lower = upper + side
pitch = side / places
set lmargin at screen at_x(left); set rmargin at screen at_x(right)
set tmargin at screen at_y(upper); set bmargin at screen at_y(lower)
set xrange [-0.5:places - 0.5]; set yrange [places - 0.5:-0.5]
set xtics () offset 0, 0.3; set ytics ()
room = 7 * strlen(sprintf('%d', int(ranks))) + 16
do for [p = 0:places - 1:int(2 ** ceil(log(larger(1, room / pitch)) / log(2)))] {
    set xtics add (sprintf('%d', p * each) p); set ytics add (sprintf('%d', p * each) p)
}
set border 15 linecolor rgb faint
set label 'Receiving rank' at screen at_x((left + right) / 2), at_y(lower + 33) center \
    textcolor rgb ink
set label 'Sending rank' at screen at_x(margin + 6), at_y((upper + lower) / 2) center rotate by 90 \
    textcolor rgb ink

set palette defined (0 '#bfdcf0', 0.35 sky, 0.7 blue, 1 navy)
set cbrange [0:1]
set cbtics () font tic_font scale 0
do for [k = 0:4] { set cbtics add (amount_label(amount(k / 4.0), 'bytes') k / 4.0) }
set colorbox vertical user origin screen at_x(right + 20), at_y(upper + 140) \
    size screen at_x(10), 140 / height noborder

across(n) = (int(n) - 1) % places
down(n) = (int(n) - 1) / places
do for [at = 1:(pitch >= 60 ? places * places : 0)] {
    if (measured(Bytes[at])) {
        set label amount_label(Bytes[at], 'bytes') at across(at), down(at) center front \
            font face(11) textcolor rgb (shade(Bytes[at]) > 0.5 ? 'white' : ink)
    }
}
# Cells that touch overlap a little, or the background would show between them.
half = 0.5 - (pitch < 10 ? -0.2 : 0.75) / pitch
plot Bytes using (measured(Bytes[$1]) ? across($1) : NaN):(down($1)): \
    (across($1) - half):(across($1) + half):(down($1) - half):(down($1) + half): \
    (shade(Bytes[$1])) with boxxyerror linecolor palette z
unset multiplot
unset output
