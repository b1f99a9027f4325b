/* The functions that stand in for MPI's.
 *
 * Open MPI's Fortran bindings call PMPI_Send, and MPICH's call either that or MPI_Send. So both are
 * replaced, and the bindings are too, but only to note who has called them. */
#include "probes/mpi/dispatch.h"
#include "probes/preload/process.h"

#define EACH_1(F) F(a)
#define EACH_2(F) EACH_1(F), F(b)
#define EACH_3(F) EACH_2(F), F(c)
#define EACH_4(F) EACH_3(F), F(d)
#define EACH_5(F) EACH_4(F), F(e)
#define EACH_6(F) EACH_5(F), F(f)
#define EACH_7(F) EACH_6(F), F(g)
#define EACH_8(F) EACH_7(F), F(h)
#define EACH_9(F) EACH_8(F), F(i)
#define EACH_10(F) EACH_9(F), F(j)
#define EACH_11(F) EACH_10(F), F(k)
#define EACH_12(F) EACH_11(F), F(l)
#define EACH_13(F) EACH_12(F), F(m)

/* Fortran adds the error code, and the length of a string if there is one. */
#define IN_C(count, F) EACH_##count(F)
#define IN_FORTRAN(count, F) EACH_##count(F), F(code), F(length)

#define PARAMETER(name) lp_word name
#define ARGUMENT(name) name

#define ENTRY(symbol, name, LIST, count, is_large, is_fortran)                                     \
    LP_EXPORT int symbol(LIST(count, PARAMETER))                                                   \
    {                                                                                              \
        lp_word arguments[] = {LIST(count, ARGUMENT)};                                             \
        static const lp_mpi_entry entry = {#symbol, LP_MPI_ROW_##name,                             \
                                           sizeof arguments / sizeof *arguments, is_large,         \
                                           is_fortran};                                            \
        return lp_mpi_dispatch(&entry, LP_CALLER, arguments);                                      \
    }

#define LP_CALL(name, lower, kind, count, letters)                                                 \
    _Static_assert(sizeof letters == count + 1, #name " needs a letter for each argument");        \
    ENTRY(MPI_##name, name, IN_C, count, false, false)                                             \
    ENTRY(PMPI_##name, name, IN_C, count, false, false)                                            \
    ENTRY(mpi_##lower##_, name, IN_FORTRAN, count, false, true)                                    \
    ENTRY(mpi_##lower##_f08_, name, IN_FORTRAN, count, false, true)                                \
    ENTRY(mpi_##lower##_f08ts_, name, IN_FORTRAN, count, false, true)

#define LP_LARGE(name, lower, kind, count, letters)                                                \
    LP_CALL(name, lower, kind, count, letters)                                                     \
    ENTRY(MPI_##name##_c, name, IN_C, count, true, false)                                          \
    ENTRY(PMPI_##name##_c, name, IN_C, count, true, false)                                         \
    ENTRY(mpi_##lower##_f08ts_large_, name, IN_FORTRAN, count, true, true)

#include "probes/mpi/calls.def"

/* These allocate, so they have no buffer that would need "ts", and more names for the pointer. */
ENTRY(mpi_win_allocate_f08_large_, Win_allocate, IN_FORTRAN, 6, true, true)
ENTRY(mpi_win_allocate_shared_f08_large_, Win_allocate_shared, IN_FORTRAN, 6, true, true)
ENTRY(mpi_win_allocate_cptr_, Win_allocate, IN_FORTRAN, 6, false, true)
ENTRY(mpi_win_allocate_shared_cptr_, Win_allocate_shared, IN_FORTRAN, 6, false, true)
