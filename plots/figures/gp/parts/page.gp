# Opens a page with heading above a space body high, and the caption and notes below it.
if (!exists('caveat')) { caveat = '' }
notes = 'caption caveat note_1 note_2 note_3'
height = header + body + 14 * (sum [k = 1:words(notes)] (value(word(notes, k)) ne '')) + 12
if (output_format eq 'pdf') {
    set terminal pdfcairo size width / 72, height / 72 noenhanced font face(12) fontscale 0.75 \
        background 'white'
} else {
    set terminal svg size width, height noenhanced font face(12) background 'white'
}
set output figure.'.'.output_format
set multiplot

set label heading at screen at_x(margin), at_y(20) font bold(15) textcolor rgb ink
set label command at screen at_x(margin), at_y(39) font face(11) textcolor rgb grey
y = header + body + 6
do for [name in notes] {
    if (value(name) ne '') {
        set label value(name) at screen at_x(margin), at_y(y) font face(10) textcolor rgb grey
        y = y + 14
    }
}
set style fill solid 1 noborder
tic_font = face(11)
set tics out nomirror scale 0.5 font tic_font textcolor rgb ink
