# The functions with the largest share of the first event, and any shares of stalls in them.
top = 15
load 'style.gp'

heading = 'Top functions by '.event
note_2 = stacks ? 'Shares of slots and of stalls are left out where they have too few samples.' : ''
name_label(unused) = text('function')
detail_label(unused) = base_name(text('file') ne '' ? text('file') : text('module'))
load 'shares.gp'
