# A panel for each kind of miss, with the source lines that have the most of it.
top = panels > 1 ? 8 : 15
load 'style.gp'

load 'line_labels.gp'
load 'panels.gp'

# The panels share their left edge, so all are read before the first is drawn.
row_height = 30.0; label_width = 0; body = 0
do for [panel = 1:panels] {
    rows = of_panel('rows'); measure = of_panel('measure')
    load 'ranking.gp'
    body = body + row_height * count + 52 + (panels > 1 ? 22 : 0)
}
width = larger(width, 2 * margin + label_width + 330)
heading = panels > 1 ? 'Top source lines for each kind of miss' : 'Top source lines by '.label_1
note_1 = (simulated ? simulated_note : 'Counts are estimated from samples.') \
         .' In brackets: the share of all such events in the run.'
note_2 = skid ? skid_note : ''
load 'page.gp'

upper = header
right = width - margin
value_width = 116
size_label(x) = sprintf('%s (%s)', short(x), share_label(100.0 * x / of_panel('total')))
do for [panel = 1:panels] {
    rows = of_panel('rows'); measure = of_panel('measure')
    load 'ranking.gp'
    if (panels > 1) {
        set label capital(of_panel('label')) \
            at screen at_x(margin), at_y(upper + 10) font bold(12) textcolor rgb ink
        upper = upper + 22
    }
    colour = red
    axis = capital(of_panel('label')).(of_panel('native') ne '' ? ': '.of_panel('native') : '')
    power = largest < 1e4 ? 0 : smaller(floor(log10(largest / 2) / 3), 4)
    unit = 1e3 ** power; least_step = 1 / unit
    axis = axis.(power > 0 ? ', in '.word('thousands millions billions trillions', power) : '')
    load 'bars.gp'
    upper = lower + 52
}
unset multiplot
unset output
