#include "plots/figures/catalog.h"

#include "analysis/summary/roofline.h"
#include "plots/figures/variables/code.h"
#include "plots/figures/variables/cores.h"
#include "plots/figures/variables/efficiency.h"
#include "plots/figures/variables/heap_size.h"
#include "plots/figures/variables/intervals.h"
#include "plots/figures/variables/mpi.h"
#include "plots/figures/variables/ranks.h"
#include "plots/figures/variables/roofline.h"
#include "plots/figures/variables/source.h"
#include "plots/figures/variables/timelines.h"

const lp_figure lp_figure_catalog[] = {
    {.name = "findings", .ask = lp_ask_findings},
    {.name = "functions", .variables = lp_preamble_functions},
    {.name = "lines", .variables = lp_preamble_lines},
    {.name = "misses", .reads = "lines", .variables = lp_preamble_misses},
    {.name = "source", .reads = "lines", .variables = lp_preamble_source},
    {.name = "loops", .variables = lp_preamble_loops},
    {.name = "roofline",
     .ask = lp_ask_roofline,
     .applies = lp_has_roofline,
     .variables = lp_preamble_roofline,
     .caption = "Roofline"},
    {.name = "cores",
     .query = {.by = "package,numa,l3,core,cpu", .sort = "host,package,numa,l3,core,cpu"},
     .variables = lp_preamble_cores},

    {.name = "efficiency",
     .ask = lp_ask_efficiency,
     .applies = lp_has_efficiency,
     .variables = lp_preamble_efficiency,
     .caption = "Efficiency"},
    {.name = "ranks", .ask = lp_ask_ranks, .applies = lp_has_ranks, .variables = lp_preamble_ranks},
    {.name = "rank_ipc", .reads = "ranks", .variables = lp_preamble_rank_ipc},
    {.name = "rank_functions",
     .ask = lp_ask_rank_functions,
     .applies = lp_has_timed_ranks,
     .variables = lp_preamble_rank_functions},

    {.name = "mpi_time",
     .ask = lp_ask_mpi_time,
     .applies = lp_has_mpi_calls,
     .variables = lp_preamble_mpi_time,
     .caption = "Time by MPI call"},
    {.name = "mpi_sizes",
     .ask = lp_ask_mpi_sizes,
     .applies = lp_has_mpi_calls,
     .variables = lp_preamble_mpi_sizes,
     .caption = "Message sizes"},
    {.name = "mpi_matrix",
     .ask = lp_ask_mpi_matrix,
     .applies = lp_has_mpi_ranks,
     .variables = lp_preamble_mpi_matrix,
     .caption = "Bytes from rank to rank"},

    {.name = "parallel_regions",
     .ask = lp_ask_parallel_regions,
     .applies = lp_has_parallel_regions},
    {.name = "serial", .ask = lp_ask_serial, .applies = lp_has_parallel_regions},

    {.name = "counts"},
    {.name = "intervals", .reads = "counts", .variables = lp_preamble_intervals},

    {.name = "timeline",
     .ask = lp_ask_timeline,
     .applies = lp_has_timeline,
     .variables = lp_preamble_timeline},
    {.name = "timeline_ipc", .reads = "timeline", .variables = lp_preamble_timeline_ipc},
    {.name = "timeline_misses", .reads = "timeline", .variables = lp_preamble_timeline_misses},
    {.name = "heap_size",
     .ask = lp_ask_heap_size,
     .applies = lp_has_heap_size,
     .variables = lp_preamble_heap_size},
    {0},
};
