# The misses or faults of each rank or thread over time.
load 'style.gp'
heading = 'Over time: '.misses
axis = misses.(is_rate ? ' per second' : ' per 1,000 instructions')
short_axis = is_rate ? 'Per second' : 'MPKI'; is_trouble = 1
amount(unused) = strcol(measure) eq '' ? NaN \
                 : real(strcol(measure)) / (is_rate ? column('seconds') * column('members') : 1)
load 'lane_values.gp'
