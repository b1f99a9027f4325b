/* The names of MPI's calls. A library has a dozen symbols for each. */
#pragma once

#include <glib.h>

/* The standard's spelling of a symbol such as PMPI_Send or mpi_send_f08_; or NULL if it has no such
 * form. The form alone does not prove that it is a call of MPI. The caller frees the result. */
char *lp_mpi_name_of(const char *symbol);

/* Whether a symbol is of the profiling interface, whose names programs may not define. */
gboolean lp_mpi_is_profiling_entry(const char *symbol);

/* Whether it is a call that programs make in their inner loops, in the standard's spelling. */
gboolean lp_mpi_is_frequent_call(const char *name);
