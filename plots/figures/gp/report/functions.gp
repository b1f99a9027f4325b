# The functions with the largest share of the first event.
top = 15
load 'style.gp'

heading = 'Top functions by '.event
note_2 = ''
name_label(unused) = text('function')
detail_label(unused) = base_name(text('file') ne '' ? text('file') : text('module'))
load 'shares.gp'
