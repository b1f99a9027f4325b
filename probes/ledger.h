/* The slot in which the preload library keeps one process's sums, for the recorder to read.
 *
 * Events are added up where they happen, so none waits for the recorder or overruns a buffer, and
 * what a killed process has done is still there. */
#pragma once

#include "probes/protocol.h"

#define LP_LEDGERS_NAME LP_MEMORY_PREFIX "ledgers"

/* Holds the board's start_ns, a colon, and its path. */
#define LP_LEDGERS_VARIABLE "LASTPROF_PROBES"

/* The library of probes/mpi/ has a board and ledgers of its own, which this names likewise. */
#define LP_MPI_LEDGERS_VARIABLE "LASTPROF_MPI_PROBES"

enum {
    LP_PROBE_HEAP = 1 << 0,
    LP_PROBE_IO = 1 << 1,
    LP_PROBE_LOCKS = 1 << 2,
    LP_PROBE_CALLS = 1 << 3,
    LP_PRELOADED_PROBES = (1 << 4) - 1,
    LP_PROBE_GC = 1 << 4, /* the agents' */
    LP_PROBE_MPI = 1 << 5,
    LP_PROBE_EXACT = 1 << 8,   /* no block of the heap is left out */
    LP_PROBE_STACKS = 1 << 9,  /* accounts are per stack, not per call site */
    LP_PROBE_BLOCKS = 1 << 10, /* the addresses of large blocks are wanted */
    LP_PROBE_TSC = 1 << 11, /* the kernel has found x86's counters steady, and alike on all CPUs */
};

enum {
    LP_MAX_ACCOUNTS = 1 << 18,
    LP_LEDGER_WORDS = 1 << 22,
    LP_MAX_PROBE_DEPTH = 256,
    LP_BLOCK_CHANGES = 1 << 16,
    LP_MAX_PASSAGES = 1 << 17,

    LP_HEAP_FIRST_BLOCKS = 4096,     /* so many of each thread's allocations are never sampled, */
    LP_HEAP_LARGE_BYTES = 64 << 10,  /* nor those of this size; */
    LP_HEAP_SAMPLE_BYTES = 128 << 10 /* of the others, one in so many bytes is taken */
};

/* An account's values. LP_TIME_VALUE is twice the nanoseconds, or, while a call lasts, that less
 * twice the time at which it began, plus 1: one word, so that it is never read half changed. */
enum { LP_COUNT_VALUE, LP_TIME_VALUE, LP_READ_VALUE, LP_WRITTEN_VALUE, LP_VALUES = 8 };

/* Those of the heap. Bytes are followed by the number of recorded blocks behind them. Unless the
 * account's epoch is the ledger's, it has not changed since the peak, and its live values hold. */
enum {
    LP_EPOCH_VALUE = 1,
    LP_ALLOCATED_VALUE = 2,
    LP_LIVE_VALUE = 4,
    LP_PEAK_VALUE = 6,
};

/* Those of MPI. Its LP_TIME_VALUE has only the calls that have ended. */
enum {
    LP_RECEIVED_VALUE = LP_READ_VALUE,
    LP_SENT_VALUE = LP_WRITTEN_VALUE,
    LP_MESSAGES_VALUE = 4,
    LP_ENTERED_VALUE = 5, /* when the call began that has not ended; or 0 */
};

/* The subject of an account of MPI. */
typedef union {
    struct {
        uint32_t peer_from_1; /* a rank of the world; 0 for none */
        uint16_t call;        /* its row in probes/mpi/calls.def */
        uint16_t size_class;  /* 0 for none, 1 for no bytes, else up to 2^(size_class - 2) bytes */
    };
    uint64_t word;
} lp_mpi_subject;

/* With LP_FRAMES_TOO_MANY there is only the call site, for want of time or room for its stacks. */
enum { LP_FRAMES_CUT, LP_FRAMES_WHOLE, LP_FRAMES_TOO_DEEP, LP_FRAMES_TOO_MANY };

/* One thread's sums for one place. */
typedef struct {
    _Atomic uint32_t probe; /* one of the first four bits or MPI's; 0 until the rest is filled in */
    uint32_t tid, thread;   /* `thread` is never used again in the process */
    uint32_t frames;        /* an index of `words`: addresses of calls, the innermost first */
    uint16_t depth, ending;
    uint64_t subject; /* the address of a lock or a function; the index of a file's name */
    uint64_t since_ns;
    _Alignas(64) _Atomic uint64_t values[LP_VALUES];
} lp_account;

typedef struct {
    uint64_t time_ns, address;
    uint64_t bytes; /* 0 if it is freed */
    uint64_t account;
} lp_block_change;

/* As lp_passage_record. */
typedef struct {
    _Atomic uint32_t role; /* 0 until the rest is filled in */
    uint32_t account, members;
    uint64_t channel, ticket, period_ns;
    uint64_t exit_ns, length_ns, started_before_ns, span_ns, inside_ns;
} lp_logged_passage;

typedef struct {
    _Atomic uint32_t unmeasured;                /* the probes that the program bypasses */
    _Atomic uint64_t account_count, word_count; /* either may pass its limit */
    _Atomic uint64_t live_bytes, peak_bytes, peak_epoch;
    _Atomic uint64_t recent_peak_bytes; /* since the recorder last set it to 0 */
    _Atomic uint64_t changes_head, changes_tail;
    _Atomic uint64_t passage_count;
    lp_account accounts[LP_MAX_ACCOUNTS];
    uint64_t words[LP_LEDGER_WORDS];
    lp_block_change changes[LP_BLOCK_CHANGES];
    lp_logged_passage passages[LP_MAX_PASSAGES];
} lp_ledger;
