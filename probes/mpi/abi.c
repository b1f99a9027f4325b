#include "probes/mpi/abi.h"

#include "probes/preload/process.h"

#include <dlfcn.h>

lp_mpi_abi lp_mpi;

/* These numbers are MPICH's ABI, which Intel MPI, Cray MPICH and MVAPICH share. */
static const lp_mpi_abi mpich = {.is_mpich = true,
                                 .status_bytes = 20,
                                 .handle_mask = UINT32_MAX,
                                 .in_place = (lp_word)-1,
                                 .status_ignore = 1,
                                 .world = 0x44000000,
                                 .comm_null = 0x04000000,
                                 .no_operation = 0x5800000e,
                                 .proc_null = -1,
                                 .any_source = -2,
                                 .root = -3,
                                 .cartesian = 2,
                                 .error_in_status = 17};

static const lp_mpi_abi open_mpi = {.status_bytes = 24,
                                    .handle_mask = UINTPTR_MAX,
                                    .in_place = 1,
                                    .status_ignore = 0,
                                    .proc_null = -2,
                                    .any_source = -1,
                                    .root = -4,
                                    .cartesian = 1,
                                    .error_in_status = 18};

/* Not in a library that it needs: one that translates another ABI may need a known MPI. */
static void *defined_in(const lp_loaded_object *library, const char *symbol)
{
    void *address = lp_symbol_under(library, symbol);
    return lp_object_holds(library, (uintptr_t)address) ? address : NULL;
}

/* The program may have its own copy of a library's variable, which is then the one in use. */
static lp_mpi_handle variable_of(const lp_loaded_object *library, const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return (lp_mpi_handle)(address ? address : defined_in(library, symbol));
}

static bool recognise(const lp_loaded_object *library, lp_mpi_abi *abi)
{
    if (defined_in(library, "ompi_mpi_comm_world")) {
        *abi = open_mpi;
        abi->world = variable_of(library, "ompi_mpi_comm_world");
        abi->comm_null = variable_of(library, "ompi_mpi_comm_null");
        abi->no_operation = variable_of(library, "ompi_mpi_op_no_op");
    } else if (defined_in(library, "MPIR_Dup_fn")) {
        *abi = mpich;
    } else {
        return false;
    }
    abi->library = *library;

    bool has_all = true;
#define LOOK_UP(name, ...) has_all &= (abi->name = defined_in(library, "PMPI_" #name)) != NULL;
    LP_MPI_QUERIES(LOOK_UP)
    return has_all;
}

bool lp_mpi_adopt(const void *function)
{
    static atomic_bool is_adopted;
    static lp_lock lock;

    if (is_adopted)
        return lp_object_holds(&lp_mpi.library, (uintptr_t)function);

    lp_loaded_object library;
    lp_mpi_abi abi;
    if (!lp_object_at((uintptr_t)function, &library))
        return false;
    if (!recognise(&library, &abi) || !lp_own_ledger() || !lp_lock_take(&lock))
        return false;

    if (!is_adopted)
        lp_mpi = abi;
    is_adopted = true;
    lp_lock_release(&lock);
    return lp_mpi.library.start == library.start;
}
