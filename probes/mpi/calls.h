/* What the rows of calls.def mean. */
#pragma once

#include <stdint.h>

/* Any argument. All of MPI's are integers or pointers, and each takes one register or stack slot.
 * The upper half of an int is undefined. */
typedef uintptr_t lp_word;

typedef enum {
#define LP_CALL(name, ...) LP_MPI_ROW_##name,
#define LP_LARGE LP_CALL
#include "probes/mpi/calls.def"
#undef LP_CALL
#undef LP_LARGE
    LP_MPI_ROWS
} lp_mpi_row;

/* What a call does. Each has its handler in probes/mpi/dispatch.c. */
typedef enum {
    LP_KIND_UNCOUNTED,
    LP_KIND_TIMED,

    LP_KIND_SEND,
    LP_KIND_RECEIVE,
    LP_KIND_EXCHANGE,
    LP_KIND_POST, /* a receive that ends later */
    LP_KIND_PROBE,
    LP_KIND_RECEIVE_MATCHED,
    LP_KIND_PREPARE_SEND,
    LP_KIND_PARTITIONED,

    LP_KIND_START,
    LP_KIND_COMPLETE,
    LP_KIND_FREE_REQUEST,

    LP_KIND_BARRIER,
    LP_KIND_SCATTER, /* and a broadcast */
    LP_KIND_GATHER,  /* and a reduction */
    LP_KIND_ALLREDUCE,
    LP_KIND_ALLGATHER,
    LP_KIND_ALLTOALL,
    LP_KIND_REDUCE_SCATTER,
    LP_KIND_SCAN,
    LP_KIND_NEIGHBOURS,
    LP_KIND_FENCE,
    LP_KIND_CREATE, /* a communicator or a window */
    LP_KIND_FREE,
    LP_KIND_SPAWN,

    LP_KIND_REMOTE,
    LP_KIND_ATOMIC,
    LP_KIND_WRITE,
    LP_KIND_READ,
    LP_MPI_KINDS
} lp_mpi_kind;

typedef enum {
    /* What is sent; also what is received, if the call has only one of each. */
    LP_ARG_BUFFER = 's',
    LP_ARG_COUNT = 'n',
    LP_ARG_COUNTS = 'v',
    LP_ARG_TYPE = 't',
    LP_ARG_TYPES = 'y',
    LP_ARG_TARGET = 'p',
    LP_ARG_TAG = 'g',
    LP_ARG_PARTITIONS = 'a',

    /* What is received. */
    LP_ARG_IN_COUNT = 'N',
    LP_ARG_IN_COUNTS = 'V',
    LP_ARG_IN_TYPE = 'T',
    LP_ARG_IN_TYPES = 'Y',
    LP_ARG_SOURCE = 'P',

    LP_ARG_ROOT = 'r',
    LP_ARG_OPERATION = 'o',
    LP_ARG_COMM = 'c',
    LP_ARG_WINDOW = 'w',

    /* Pointers to one, or to several. */
    LP_ARG_COMM_PLACE = 'k',
    LP_ARG_WINDOW_PLACE = 'K',
    LP_ARG_REQUEST = 'q',
    LP_ARG_PERSISTENT = 'e', /* a new request of that sort */
    LP_ARG_MESSAGE = 'm',
    LP_ARG_STATUS = 'x',
    LP_ARG_FLAG = 'f',
    LP_ARG_INDEX = 'i',
    LP_ARG_INDEX_COUNT = 'u',

    LP_ARG_LETTERS = 128
} lp_mpi_letter;

/* One of the library's exported functions. */
typedef struct {
    const char *symbol;
    uint16_t row;
    uint8_t argument_count;
    uint8_t is_large;   /* its counts have 64 bits */
    uint8_t is_fortran; /* it calls the function of C */
} lp_mpi_entry;
