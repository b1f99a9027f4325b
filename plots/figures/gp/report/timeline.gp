# What each rank or thread did over time: a stack of activities in each step.
load 'style.gp'

activities = 'compute mpi openmp gpu_wait kernel pool_wait lastprof blocked'
titles = 'compute MPI OpenMP GPU kernel pools lastprof blocked GC'
colour(k) = k == 9 ? ink : activity_colour(word(activities, k))
array Seen[9]; do for [k = 1:9] { Seen[k] = 0 }
kind(unused) = words(activities[1:strstrt(' '.activities.' ', ' '.strcol('activity').' ')])
per_member(seconds) = measured(seconds) ? seconds / column('seconds') / column('members') : 0
busy(unused) = per_member(column('seconds_est'))
blocked(unused) = off_cpu ? per_member(column('off_cpu_ns') / 1e9) : 0
collects(unused) = has_gc ? per_member(column('gc_ns') / 1e9) : 0

# The rows of a step and lane follow each other, so `below` and `above` can pile them up.
at_time = -1; at_lane = -1; above = 0
pile(x) = (below = column('time') == at_time && column('lane') == at_lane ? above : 0, \
           at_time = column('time'), at_lane = column('lane'), above = below + x)
look(unused) = (k = kind(0), cpus = busy(0), Seen[k] = Seen[k] + cpus, Seen[8] = Seen[8] + blocked(0), \
                Seen[9] = Seen[9] + collects(0), pile(cpus) * column('seconds') / interval)
eval with_header
stats csv using (look(0)) nooutput
full = larger(1, ceil(STATS_max - 0.35))

heading = 'Activity over time'
note_1 = full == 1 ? 'A full lane is one busy CPU.' : sprintf('A full lane is %d busy CPUs.', full)
note_1 = note_1.(Seen[9] > 0 ? ' GC: the share of the step in garbage-collection pauses.' : '')
do for [k = 1:9] { unused = Seen[k] > 0 ? add_entry(word(titles, k), colour(k)) : 0 }
scale_top = full; scale_name = 'Busy CPUs'
load 'lanes.gp'

# Blocked time hangs from the top of the lane, behind the rest. Collections stand in front. They
# are dated by their middle, so one that is longer than its step spreads to both sides.
spread(unused) = larger(collects(0) - 1, 0) * column('seconds') / 2
array Rgb[7]; do for [k = 1:7] { Rgb[k] = rgb_of(colour(k)) }
plot csv every ::0::(Seen[8] > 0 ? 1e9 : 0) \
        using (at_time = $0 == 0 ? -1 : at_time, pile(blocked(0) / full), \
               above > below ? starts(0) : NaN):(level(0)):(starts(0)):(stops(0)): \
        (level(1 - smaller(below, 1))):(level(1 - smaller(above, 1))) \
        with boxxyerror linecolor rgb colour(8), \
     csv using (at_time = $0 == 0 ? -1 : at_time, pile(busy(0) / full), k = kind(0), \
                k > 0 && above > below ? starts(0) : NaN):(level(0)):(starts(0)):(stops(0)): \
        (level(below)):(level(above)):(Rgb[larger(k, 1)]) with boxxyerror linecolor rgb variable, \
     csv every ::0::(Seen[9] > 0 ? 1e9 : 0) \
        using (collects(0) > 0 ? starts(0) : NaN):(level(0)):(larger(begin, starts(0) - spread(0))): \
        (smaller(end, stops(0) + spread(0))):(level(0)):(level(larger(collects(0), 2 / lane_height))) \
        with boxxyerror linecolor rgb ink
unset multiplot
unset output
