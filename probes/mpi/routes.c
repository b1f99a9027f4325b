#include "probes/mpi/routes.h"

#include "probes/mpi/call.h"
#include "probes/mpi/handles.h"
#include "probes/mpi/weak.h"
#include "probes/preload/rules.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { LIST_BITS = 12 };

/* Found without a lock, so it is never freed. */
typedef struct known_route {
    const lp_mpi_entry *entry;
    uint64_t caller;
    void *_Atomic real;
    _Atomic lp_mpi_way way;
    _Atomic uint64_t epoch; /* for which those two hold; written last */
    struct known_route *next;
} known_route;

static known_route *_Atomic lists[1 << LIST_BITS];

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool is_recorded;

static void start(void)
{
    lp_mpi_read_shapes();
    is_recorded = lp_join_board(LP_MPI_LEDGERS_VARIABLE) && lp_start_accounts();
    lp_probes = is_recorded ? lp_the_board->probes : 0;
}

/* Open MPI's plug-ins, such as its ROMIO, call MPI too. A function that a wrapper has called may
 * end in a jump to another wrapper, which then sees this library as its caller. */
static bool is_part_of_mpi(const lp_loaded_object *object)
{
    return object->start == lp_mpi.library.start || strstr(object->path, "/mca_") ||
           strstr(object->path, "/libmca_") || lp_is_own_address(object->start);
}

static lp_mpi_route find_route(const lp_mpi_entry *entry, uint64_t caller)
{
    lp_loaded_object from = {.path = ""};
    lp_object_at(caller, &from);

    /* After a jump to the wrapper, the caller is not the object that has MPI. */
    void *real = lp_symbol_for(&from, entry->symbol);
    if (!real)
        real = lp_symbol_anywhere(entry->symbol);

    if (!is_recorded || entry->is_fortran || !lp_mpi_adopt(real))
        return (lp_mpi_route){real, LP_WAY_TO_LAYER};
    return (lp_mpi_route){real, is_part_of_mpi(&from) ? LP_WAY_WITHIN_MPI : LP_WAY_INTO_MPI};
}

static __attribute__((noinline)) lp_mpi_route learn_route(const lp_mpi_entry *entry,
                                                          uint64_t caller,
                                                          known_route *_Atomic *list,
                                                          known_route *known)
{
    int saved = errno;
    pthread_once(&once, start);

    uint64_t epoch = lp_code_epoch;
    lp_mpi_route route = find_route(entry, caller);
    while (dlerror())
        continue;
    errno = saved;

    /* A function that is missing may still be loaded. */
    if (!route.real || !lp_code_is_steady(epoch))
        return route;

    if (known) {
        known->real = route.real;
        known->way = route.way;
        known->epoch = epoch;
    } else if ((known = lp_mpi_allocate(sizeof *known))) {
        *known = (known_route){entry, caller, route.real, route.way, epoch, *list};
        while (!atomic_compare_exchange_weak(list, &known->next, known))
            continue;
    }
    return route;
}

lp_mpi_route lp_mpi_route_of(const lp_mpi_entry *entry, uint64_t caller)
{
    known_route *_Atomic *list = &lists[lp_mpi_mix(caller, (uintptr_t)entry) >> (64 - LIST_BITS)];
    known_route *known = *list;

    while (known && (known->caller != caller || known->entry != entry))
        known = known->next;

    if (LP_LIKELY(known && known->epoch == lp_code_epoch))
        return (lp_mpi_route){known->real, known->way};
    return learn_route(entry, caller, list, known);
}

/* A rank that makes none of the wrapped calls is still measured, so its figures are zeros. */
__attribute__((constructor)) static void begin(void)
{
    int saved = errno;
    lp_find_all_reals();
    pthread_once(&once, start);

    if (is_recorded)
        lp_mpi_adopt(dlsym(RTLD_NEXT, "PMPI_Send"));
    lp_mpi_unbind_weak_references();
    errno = saved;
}
