# A line is named by its place, and code without line information by its function.
has_line(unused) = measured(number('line'))
name_label(unused) = has_line(0) ? sprintf('%s:%.0f', base_name(text('file')), number('line')) \
                                 : text('function')
detail_label(unused) = has_line(0) ? text('function') : base_name(text('module')).' (no line)'
