#include "symbols/base/mpi_name.h"

/* Of C, of Fortran's bindings, and of the profiling interface to both. */
static const char *const prefixes[] = {"mpi_", "pmpi_", "pmpir_"};

/* Of the bindings, before any underscores that the compiler adds. */
static const char *const endings[] = {"_f08ts_large", "_f08_large", "_f08ts", "_f08", "_fts", "_f"};

static const char *after_prefix(const char *symbol)
{
    /* Open MPI's bindings. Its other functions have the same prefix. */
    if (g_str_has_prefix(symbol, "ompi_") && g_str_has_suffix(symbol, "_f"))
        return symbol + strlen("ompi_");

    /* MPI_Finalize ends in a jump to it. */
    if (g_str_equal(symbol, "ompi_mpi_finalize"))
        return "finalize";

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strncasecmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return symbol + strlen(prefixes[i]);
    return NULL;
}

static void drop_ending(char *call)
{
    size_t length = strlen(call);
    while (length > 0 && call[length - 1] == '_')
        call[--length] = '\0';

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(call, endings[i])) {
            call[length - strlen(endings[i])] = '\0';
            return;
        }
    }
}

char *lp_mpi_name_of(const char *symbol)
{
    const char *rest = after_prefix(symbol);
    if (!rest)
        return NULL;

    g_autofree char *call = g_ascii_strdown(rest, -1);
    drop_ending(call);
    if (!*call)
        return NULL;
    return g_strdup_printf("MPI_%c%s", g_ascii_toupper(*call), call + 1);
}

gboolean lp_mpi_is_profiling_entry(const char *symbol)
{
    return g_str_has_prefix(symbol, "PMPI_") || g_str_has_prefix(symbol, "pmpi_") ||
           g_str_has_prefix(symbol, "pmpir_");
}

gboolean lp_mpi_is_frequent_call(const char *name)
{
    static const char *const calls[] = {"MPI_Allgather",
                                        "MPI_Allreduce",
                                        "MPI_Alltoall",
                                        "MPI_Barrier",
                                        "MPI_Bcast",
                                        "MPI_Comm_rank",
                                        "MPI_Comm_size",
                                        "MPI_Get",
                                        "MPI_Iprobe",
                                        "MPI_Irecv",
                                        "MPI_Isend",
                                        "MPI_Pack",
                                        "MPI_Probe",
                                        "MPI_Put",
                                        "MPI_Recv",
                                        "MPI_Reduce",
                                        "MPI_Send",
                                        "MPI_Sendrecv",
                                        "MPI_Start",
                                        "MPI_Startall",
                                        "MPI_Test",
                                        "MPI_Testall",
                                        "MPI_Testany",
                                        "MPI_Testsome",
                                        "MPI_Unpack",
                                        "MPI_Wait",
                                        "MPI_Waitall",
                                        "MPI_Waitany",
                                        "MPI_Waitsome",
                                        "MPI_Wtime",
                                        NULL};
    return g_strv_contains(calls, name);
}
