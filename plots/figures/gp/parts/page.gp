# Opens a page with heading and any legend above a space body high, and the caption and notes below
# it. Afterwards, header is where that space begins.
width = real(ceil(width))
if (!exists('caveat')) { caveat = '' }

# Notes are broken at the last space that fits.
array Note[40]
notes = 0
look_at(c, at) = (used = used + 10 * letter_width(c), \
                  cut = c eq ' ' && (used <= width - 2 * margin || cut == 0) ? at : cut)
do for [name in 'caption caveat note_1 note_2 note_3'] {
    rest = value(name)
    while (rest ne '' && notes < 40) {
        rest = rest.' '; used = 0; cut = 0
        unused = sum [letter = 1:strlen(rest)] look_at(rest[letter:letter], letter)
        notes = notes + 1; Note[notes] = rest[1:cut - 1]
        rest = cut < strlen(rest) - 1 ? rest[cut + 1:strlen(rest) - 1] : ''
    }
}

array Entry_x[10]; array Entry_y[10]
x = margin; y = header + 4
do for [k = 1:entries] {
    wide = 26 + text_width(Entry[k], 11)
    if (x > margin && x + wide > width - margin) { x = margin; y = y + 16 }
    Entry_x[k] = x; Entry_y[k] = y
    x = x + wide + 8
}
header = entries ? y + 12 : header

height = ceil(header + body) + 14.0 * notes + 12
if (output_format eq 'pdf') {
    set terminal pdfcairo size width / 72, height / 72 noenhanced font face(12) fontscale 0.75 \
        background 'white'
} else {
    set terminal svg size width, height noenhanced font face(12) background 'white'
}
set output figure.'.'.output_format
set multiplot

set label heading at screen at_x(margin), at_y(20) font bold(fitting(15, bold_width(heading, 15))) \
    textcolor rgb ink
set label command at screen at_x(margin), at_y(39) font fitted(command, 11) textcolor rgb grey
do for [k = 1:notes] {
    set label Note[k] at screen at_x(margin), at_y(header + body - 8 + 14 * k) \
        font fitted(Note[k], 10) textcolor rgb grey
}
do for [k = 1:entries] {
    x = Entry_x[k]; y = Entry_y[k]
    if (Entry_colour[k] eq 'dashed') {
        set arrow from screen at_x(x), at_y(y) to screen at_x(x + 20), at_y(y) nohead dashtype 2 \
            linewidth 1.2 linecolor rgb ink
        x = x + 10
    } else {
        set object rectangle from screen at_x(x), at_y(y - 5) to screen at_x(x + 10), at_y(y + 5) \
            fillcolor rgb Entry_colour[k] fillstyle solid 1 noborder noclip
    }
    set label Entry[k] at screen at_x(x + 14), at_y(y) font face(11) textcolor rgb ink
}
set style fill solid 1 noborder
tic_font = face(11)
set tics out nomirror scale 0.5 font tic_font textcolor rgb ink
