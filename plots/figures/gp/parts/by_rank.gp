# Divides the ranks, in the order of the file, among at most most_places places along the axis.
each = int(2 ** ceil(log(larger(1, real(ranks) / most_places)) / log(2) - 1e-9))
places = (ranks + each - 1) / each
place_of(i) = (i - 1) / each + 1
array Rank[ranks]
seconds_label(x) = sprintf(x < 1 ? '%.3f' : x < 10 ? '%.2f' : x < 100 ? '%.1f' : '%.0f', x)
