# Reads the first top of rows from csv: the column measure, IPC, and two labels.
count = smaller(top, words(rows))
array Row[count]; array Size[count]; array Name[count]; array Detail[count]
array Ipc[count]; array Low[count]; array High[count]; array Activity[count]
last = 0
do for [i = 1:count] { Row[i] = int(word(rows, i)); last = larger(last, Row[i]) }
keep(i) = (Size[i] = number(measure), Name[i] = name_label(0), Detail[i] = detail_label(0), \
           Ipc[i] = number(ipc), Low[i] = number(ipc.'_low'), High[i] = number(ipc.'_high'), 0)
visit(r) = (row = r, sum [k = 1:count] (Row[k] == r ? keep(k) : 0))
eval with_header
stats [*:*][*:*] csv every ::0::last using (visit(int($0))) nooutput
eval without_header

largest = 0; largest_ipc = 0
do for [i = 1:count] {
    # The IPC of spinning says nothing of the program.
    variable = sprintf('waiting_%d', Row[i])
    Activity[i] = ''
    if (exists(variable)) {
        Activity[i] = value(sprintf('activity_%d', Row[i]))
        Ipc[i] = NaN; High[i] = NaN
        Detail[i] = 'waiting in '.value(variable).', '.Detail[i]
    }
    largest = measured(Size[i]) ? larger(largest, Size[i]) : largest
    largest_ipc = measured(Ipc[i]) ? larger(largest_ipc, Ipc[i]) : largest_ipc
    widest = larger(text_width(Name[i], 12), text_width(Detail[i], 10))
    label_width = larger(label_width, 8 + widest)
    note_3 = strstrt(Name[i], '[unknown 0x') == 1 ? unnamed_note : note_3
}
