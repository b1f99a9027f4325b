# Draws amount(0) of compute in each step and lane: as a colour, and in few lanes as a height too.
computes(unused) = strcol('activity') eq 'compute' && (column('percent') > 0 || amount(0) > 0)
eval with_header
stats csv using (computes(0) && measured(amount(0)) ? amount(0) : 0) nooutput
tic = step(larger(STATS_max, 1e-9), 4)
largest = tic * larger(1, ceil(STATS_max / tic))
note_1 = 'Compute only.'.(lanes > 8 ? '' : sprintf(' A full lane is %g.', largest)) \
         .(is_rate ? '' : ' Grey: too few samples for a ratio.')
scale_top = lanes > 8 ? 0 : largest; scale_name = short_axis
load 'lanes.gp'

if (is_trouble) {
    set palette defined (0 '#f9d3d1', 0.35 '#e4736f', 0.7 red, 1 '#6e1216')
} else {
    set palette defined (0 '#d5e9f6', 0.35 sky, 0.7 blue, 1 navy)
}
set cbrange [0:largest]
set cbtics tic offset 0, 2.1 font tic_font scale 0
if (largest >= 1e4) { set format cb '%.1s%c' }
set colorbox horizontal user origin screen at_x(right - 210), at_y(upper - 8) \
    size screen at_x(200), 8 / height noborder
set label axis at screen at_x(right - 230), at_y(upper - 12) right font face(11) textcolor rgb ink
plot csv using (computes(0) && !measured(amount(0)) ? starts(0) : NaN):(level(0)):(starts(0)): \
        (stops(0)):(level(0)):(level(lanes > 8 ? 1 : 0.06)) with boxxyerror linecolor rgb '#c8c8c8', \
     csv using (computes(0) && measured(amount(0)) ? starts(0) : NaN):(level(0)):(starts(0)): \
        (stops(0)):(level(0)):(level(lanes > 8 ? 1 : larger(amount(0) / largest, 0.02))):(amount(0)) \
        with boxxyerror linecolor palette z
unset multiplot
unset output
