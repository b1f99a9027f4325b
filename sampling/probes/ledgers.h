/* The recorder's end of a preloaded library: a ledger for each program that a process runs. */
#pragma once

#include "sampling/probes/accounts.h"

typedef struct {
    const char *file, *variable;
    unsigned probes;               /* LP_PROBE_ bits */
    gboolean is_for_every_program; /* so one that takes no ledger is worth a warning */
} lp_ledger_library;

enum { LP_LEDGER_LIBRARIES = 2 };
extern const lp_ledger_library lp_ledger_libraries[LP_LEDGER_LIBRARIES];

typedef struct lp_ledgers lp_ledgers;

/* Adds to the environment what loads the library. */
lp_ledgers *lp_ledgers_open(const lp_ledger_library *library, lp_probe_set *events,
                            char ***environment, GError **error);
void lp_ledgers_close(lp_ledgers *ledgers);

/* Finds the new ones. */
void lp_ledgers_refresh(lp_ledgers *ledgers);

/* Those of a process at a time, resolved up to it if wanted; NULL if it has none. */
lp_accounts *lp_ledgers_find(lp_ledgers *ledgers, uint32_t pid, uint64_t time_ns,
                             gboolean resolved);

/* `next` names the program that the process runs from now on; NULL if it has ended. */
void lp_ledgers_end_process(lp_ledgers *ledgers, uint32_t pid, uint64_t time_ns, const char *next);

/* For all that had begun by then: resolves them, and calls the function, which may be NULL. */
void lp_ledgers_visit(lp_ledgers *ledgers, uint64_t time_ns,
                      void (*visit)(lp_accounts *accounts, uint64_t time_ns));

/* Notes what has not been measured. Returns a warning on programs that it could not enter. */
char *lp_ledgers_tell(lp_ledgers *ledgers);

/* How many worlds the processes have started with MPI_Comm_spawn, as far as this library saw. */
unsigned lp_ledgers_spawned_worlds(const lp_ledgers *ledgers);
