# The IPC of each rank or thread over time.
load 'style.gp'
heading = 'IPC over time'
axis = 'Instructions per cycle (IPC)'
short_axis = 'IPC'; is_rate = 0; is_trouble = 0
amount(unused) = strcol('ipc') eq '' ? NaN : real(strcol('ipc'))
load 'lane_values.gp'
