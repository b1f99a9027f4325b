/* What the timer library, which samples where perf events are denied, sends to the recorder.
 *
 * It lies in the only slot of a board of probes/protocol.h: an lp_timer_queue, and then its pools.
 * Any thread of any process takes a free cell, fills it and marks it ready. Nobody waits, and a
 * writer that is killed costs one cell. The recorder orders the messages by their times. */
#pragma once

#include "probes/protocol.h"

#define LP_TIMER_NAME LP_MEMORY_PREFIX "timer"
#define LP_TIMER_VARIABLE "LASTPROF_TIMER" /* the board's start_ns, a colon, and its path */

/* The registers that a sample holds, by their numbers in asm/perf_regs.h. */
#if defined(__x86_64__)
#define LP_TIMER_REGISTER_MASK UINT64_C(0xff01ff)
enum { LP_TIMER_REGISTERS = 17 };
#else
#define LP_TIMER_REGISTER_MASK UINT64_C(0x4001ffffffff) /* the last is SVE's length, or 0 */
enum { LP_TIMER_REGISTERS = 34 };
#endif

enum { LP_TIMER_REGISTER_BYTES = LP_TIMER_REGISTERS * sizeof(uint64_t) };

enum {
    LP_TIMER_NAME_BYTES = 16,
    LP_TIMER_MAPS_BYTES = 4096 + 256, /* a line with the longest path */
    LP_TIMER_MOST_CALLERS = 128,      /* as in the kernel's chains */
};

typedef enum {
    LP_TIMER_EXEC,         /* the data is the program's name */
    LP_TIMER_FORK,         /* of a thread or a process */
    LP_TIMER_EXIT,         /* of a thread; the recorder sees for itself that a process has ended */
    LP_TIMER_MAPS,         /* whole lines of /proc/PID/maps */
    LP_TIMER_UNMAP,        /* other code may take the place of some from now on */
    LP_TIMER_SAMPLE,       /* the registers, or no data if there is no room for them */
    LP_TIMER_SAMPLE_CHAIN, /* the registers, then a chain as in PERF_SAMPLE_CALLCHAIN */
    LP_TIMER_SAMPLE_STACK, /* the registers, then the top of the stack */
} lp_timer_kind;

typedef struct {
    uint16_t kind;
    uint16_t is_repeated; /* an earlier sample that stands for further time */
    uint32_t data_bytes;
    uint32_t pid, tid;
    uint64_t time_ns;
    uint32_t parent_pid;  /* of an exec or a fork */
    uint32_t cpu;         /* of a sample, like the next two */
    uint64_t ip, periods; /* it stands for so many */
    uint64_t data[];
} lp_timer_message;

enum { LP_CELL_FREE, LP_CELL_TAKEN, LP_CELL_READY };

/* Offsets count from the start of the queue. */
typedef struct {
    uint32_t cells, cell_bytes;
    uint64_t states_offset, cells_offset;
    _Atomic uint32_t next;
} lp_timer_pool;

enum { LP_SMALL_POOL, LP_REGISTER_POOL, LP_LARGE_POOL, LP_TIMER_POOLS };

typedef struct {
    uint64_t period_ns, tick_ns;
    uint32_t sample_kind, stack_bytes;
    uint32_t wants_all_maps;        /* also of processes that have no sample */
    _Atomic uint32_t least_periods; /* that a sample waits for; 0 stops the sampling */
    _Atomic uint64_t lost, untimed_threads;
    lp_timer_pool pools[LP_TIMER_POOLS];
} lp_timer_queue;

static inline _Atomic uint32_t *lp_timer_state(lp_timer_queue *queue, const lp_timer_pool *pool,
                                               uint32_t cell)
{
    return (_Atomic uint32_t *)((char *)queue + pool->states_offset) + cell;
}

static inline lp_timer_message *lp_timer_cell(lp_timer_queue *queue, const lp_timer_pool *pool,
                                              uint32_t cell)
{
    return (lp_timer_message *)((char *)queue + pool->cells_offset +
                                (uint64_t)cell * pool->cell_bytes);
}

/* The most that a sample can have. */
static inline uint64_t lp_timer_sample_data_bytes(lp_timer_kind kind, uint64_t stack_bytes)
{
    if (kind == LP_TIMER_SAMPLE_STACK)
        return LP_TIMER_REGISTER_BYTES + stack_bytes;
    if (kind == LP_TIMER_SAMPLE_CHAIN)
        return LP_TIMER_REGISTER_BYTES + LP_TIMER_MOST_CALLERS * sizeof(uint64_t);
    return LP_TIMER_REGISTER_BYTES;
}
