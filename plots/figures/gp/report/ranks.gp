# Each rank's CPU time, as compute and waiting.
most_places = 256
load 'style.gp'
load 'by_rank.gp'

activities = 'compute mpi openmp gpu_wait kernel pool_wait'
kinds = has_pool_wait ? 6 : 5
array Title[6] = ['Compute', 'Waiting in MPI', 'Waiting in OpenMP', 'Waiting for the GPU', 'Kernel', \
                  'Waiting in thread pools']
colour(k) = activity_colour(word(activities, k))

# Top[slot(k, place)] is where the k-th activity ends, for the slowest rank of that place.
array Top[kinds * places]; array Least[places]; array Seen[kinds]
slot(k, place) = (k - 1) * places + place
do for [k = 1:kinds] { Seen[k] = 0 }
seconds(k) = (x = number(word(activities, k).'_seconds_est'), measured(x) ? x : 0)
stack(p) = (so_far = 0, sum [k = 1:kinds] (so_far = so_far + seconds(k), Top[slot(k, p)] = so_far))
keep(i) = (row = i - 1, Rank[i] = number('rank'), p = place_of(i), own = seconds(1), \
           opens = (i - 1) % each == 0, Least[p] = opens ? own : smaller(Least[p], own), \
           (opens ? 1 : own > Top[p]) ? stack(p) : 0, own)
eval with_header
stats csv using (keep(int($0) + 1)) nooutput
eval without_header
mean = STATS_mean
slowest = Rank[int(STATS_index_max) + 1]; most = STATS_max
bottom(k, p) = k > 1 ? Top[slot(k - 1, p)] : 0
largest = 1e-9
do for [p = 1:places] {
    largest = larger(largest, Top[slot(kinds, p)])
    do for [k = 1:kinds] { Seen[k] = Seen[k] || Top[slot(k, p)] > bottom(k, p) }
}

heading = 'Compute and waiting per rank'
note_1 = sprintf('Compute: mean %s s, most %s s on rank %.0f. ', \
                 seconds_label(mean), seconds_label(most), slowest) \
         .'A rank that sleeps while it waits uses no CPU time.'
note_2 = each == 1 ? '' : sprintf('Each bar is the slowest of %d ranks; ', each) \
                          .'its dark part is the compute of the fastest.'
do for [k = 1:kinds] { unused = Seen[k] ? add_entry(Title[k], colour(k)) : 0 }
unused = add_entry('Mean compute', 'dashed')
body = 296.0
load 'page.gp'

left = margin + 42 + 7 * larger(2, strlen(sprintf('%.0f', largest))); right = width - margin
upper = header + 10; lower = header + body - 48
load 'rank_axis.gp'
set yrange [0:1.04 * largest]
set ytics step(largest, 6)
set grid ytics linetype 1 linecolor rgb faint linewidth 0.6
set label 'CPU time (s)' at screen at_x(margin + 6), at_y((upper + lower) / 2) \
    center rotate by 90 textcolor rgb ink
set arrow from graph 0, first mean to graph 1, first mean nohead front dashtype 2 linewidth 1.2 \
    linecolor rgb ink
# Bars that touch overlap a little, or the background would show between them.
spill = half == 0.5 ? 0.6 / pitch : 0
present(k, p) = Top[slot(k, p)] > bottom(k, p) ? p : NaN
plot for [k = 1:kinds] Least using (present(k, int($1))):(0):($1 - half):($1 + half + spill): \
         (bottom(k, int($1))):(Top[slot(k, int($1))]) \
         with boxxyerror linecolor rgb (k == 1 && each > 1 ? sky : colour(k)), \
     Least using (each > 1 ? $1 : NaN):(0):($1 - half):($1 + half + spill):(0):(Least[$1]) \
         with boxxyerror linecolor rgb blue
unset multiplot
unset output
