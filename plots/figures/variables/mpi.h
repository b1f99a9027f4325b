/* The variables of the figures of MPI's calls. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_mpi_matrix;
lp_preamble lp_preamble_mpi_sizes;
lp_preamble lp_preamble_mpi_time;
