# The source lines with the largest share of the first event.
top = 15
load 'style.gp'

heading = 'Top source lines by '.event
note_2 = skid ? skid_note : ''
load 'line_labels.gp'
load 'shares.gp'
