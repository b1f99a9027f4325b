# The rows with the most of a probe's first value as bars, and its other values beside them.
top = 15
load 'style.gp'
load 'panels.gp'
load 'units.gp'

load 'line_labels.gp'
if (keys eq 'line,data') {
    detail_label(unused) = (has_line(0) ? text('function') : base_name(text('module'))) \
                           .(text('data') ne '' ? ', on '.text('data') : '')
}
if (keys eq 'line,mpi_call') {
    detail_label(unused) = text('mpi_call').' in ' \
                           .(has_line(0) ? text('function') : base_name(text('module')))
}
if (keys eq 'function') {
    name_label(unused) = text('function')
    detail_label(unused) = base_name(text('file') ne '' ? text('file') : text('module'))
}
if (keys eq 'script_function') {
    name_label(unused) = text('script_function')
    detail_label(unused) = base_name(text('script_file'))
}
if (keys eq 'path') {
    name_label(unused) = text('path')
    detail_label(unused) = ''
}
measure = measure_1
label_width = 0
load 'ranking.gp'

item(name, v) = value(sprintf('%s_%d', name, v))
array Value[count * values]
keep(i) = sum [v = 1:values] (Value[(i - 1) * values + v] = number(item('measure', v)), 0)
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

row_height = 30.0; column_width = 74
do for [v = 2:values] { column_width = larger(column_width, bold_width(item('label', v), 11) + 6) }
width = larger(width, 2 * margin + label_width + 220 + column_width * (values - 1))
upper = header + (values > 1 ? 14 : 0)
body = upper - header + row_height * count + 52
note_1 = ''; note_2 = ''
load 'page.gp'

right = width - margin - column_width * (values - 1)
do for [v = 2:values] {
    x = right + column_width * (v - 1)
    set label item('label', v) at screen at_x(x), at_y(upper - 6) right font bold(11) \
        textcolor rgb grey
    do for [i = 1:count] {
        set label amount_label(Value[(i - 1) * values + v], item('unit', v)) \
            at screen at_x(x), at_y(upper + row_height * (i - 0.5)) right font face(11) \
            textcolor rgb ink
    }
}
is_mpi = measure eq 'mpi_ns' || measure eq 'caused_wait_ns'
colour = is_mpi ? mpi_colour : measure eq 'off_cpu_ns' ? blocked_colour : blue
unit = unit_size(largest / 2, unit_1); least_step = 0; value_width = 70
axis = capital(label_1).(unit_1 eq 'percent' ? ' of '.event : '') \
       .(unit_1 eq 'count' ? '' : ' ('.unit_name(largest / 2, unit_1).')')
size_label(x) = amount_label(x, unit_1)
load 'bars.gp'
unset multiplot
unset output
