/* Which of a binary's functions are calls of MPI. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct lp_mpi_calls lp_mpi_calls;

/* Cheap. `elf` and `named` are as in lp_symtab_read(). */
lp_mpi_calls *lp_mpi_calls_new(Elf *elf, Elf *named);
void lp_mpi_calls_free(lp_mpi_calls *calls);

/* The standard's name for a function or a stub, such as MPI_Send or MPI_Send@plt; it lives as long
 * as `calls`. NULL for any other, such as a program's own mpi_setup: a call of MPI has a twin in
 * the profiling interface. */
const char *lp_mpi_calls_find(lp_mpi_calls *calls, const char *function);

/* Whether it imports MPI_Comm_spawn or MPI_Comm_spawn_multiple, from C or Fortran. A binding or a
 * tool does not count, since it has them whether or not the program uses them. */
gboolean lp_mpi_imports_spawn(Elf *elf);
