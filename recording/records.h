/* The records of the on-disk format; docs/format.md is its specification.
 *
 * A struct is its record's layout: 64-bit numbers and strings, in order. A released field never
 * moves or changes its meaning. New ones go at the end, where an older file reads as 0 or NULL. */
#pragma once

#include "recording/sample.h"

#include <glib.h>
#include <stdint.h>

#define LP_RECORDING_ERROR g_quark_from_static_string("lp-recording")

typedef enum {
    LP_CHUNK = 1,
    LP_RUN,
    LP_EVENT,
    LP_ENCODING,
    LP_CPU,
    LP_TOPOLOGY,
    LP_THREAD,
    LP_MODULE,
    LP_SAMPLES,
    LP_COUNT,
    LP_PROGRESS,
    LP_END,
    LP_NOTE,
    LP_METRIC,
    LP_LABEL,
    LP_SPAN,
    LP_RANK,
    LP_PACKED,
    LP_FRAME,
    LP_SYMBOL,
    LP_CEILING,
    LP_USAGE,
    LP_STEP,
    LP_STEP_RANK,
    LP_LAUNCH,
    LP_PASSAGE,
    LP_RECORD_KINDS
} lp_record_kind;

typedef struct {
    uint64_t sequence;
    uint64_t monotonic_ns, realtime_ns;
} lp_chunk_record;

typedef struct {
    const char *job;
    const char *version; /* of lastprof */
    const char *command; /* quoted as for a shell */
    const char *host, *system, *cpu_model;
    const char *binding; /* the CPUs that the program started on, as "0-3,8" */
    uint64_t start_ns, delay_ns;
    const char *counted_by;    /* of a counts-only recording: its keys, perhaps ""; else NULL */
    uint64_t interval_ns;      /* of its time series, or 0 */
    uint64_t rank_from_1;      /* if the recorder is itself a rank; else 0 */
    const char *chosen_ranks;  /* those that --ranks named, as "0,16-31"; NULL for all */
    const char *failure;       /* why this rank ran unrecorded; such a file holds no more */
    uint64_t passes;           /* the runs that --no-multiplex needs */
    const char *imported_from; /* the perf.data file, which has no totals, times or exit status */
    const char
        *unwinding; /* how samples got their stacks, "dwarf" or "fp"; NULL if they have none */
    const char *attached;  /* what ran already: "process 12,13" or "all processes"; else NULL */
    uint64_t period;       /* of --rotate, from 1; else 0 */
    uint64_t from_ns;      /* when that period began, after `start_ns` */
    uint64_t keeps_frames; /* that period goes on with the frames' IDs of those before */
    uint64_t duration_ns;  /* of --duration, or 0 */
    uint64_t clock_hz;     /* of a core, as the recorder measured it; or 0 */
} lp_run_record;

#define LP_ALL_PROCESSES "all processes"

/* A rank that was recorded, whether or not it has samples. */
typedef struct {
    uint64_t rank;
    int64_t size, local_rank; /* -1 if the launcher does not say */
    const char *launcher;
    const char *binding; /* as in lp_run_record */
} lp_rank_record;

enum {
    LP_STEP_LAUNCHES = 1,          /* it is a launcher, or ranks whose launcher is not known */
    LP_STEP_FOLLOWED = 2,          /* --follow has seen it start */
    LP_STEP_SPAWNED = 4,           /* by MPI_Comm_spawn */
    LP_STEP_USES_REMOTE_SHELL = 8, /* such as ssh */
};

/* In place of a pipe's inode. The script's own streams count as no pipe. */
enum { LP_STREAM_UNSEEN, LP_STREAM_NO_PIPE };

#define LP_BRIEF_STEP_NS 100000000

/* One command of a script, with all that it starts but launches. */
typedef struct {
    uint64_t id;
    const char *program; /* the name of its first process */
    const char *command; /* quoted as for a shell; NULL if it ended before that was read */
    uint64_t pid;
    uint64_t from_ns, to_ns; /* the latter is 0 while it runs */
    uint64_t count; /* above 1 for brief runs whose times are added up; 0 if it is withdrawn */
    uint64_t traits;
    uint64_t input, output; /* the pipes on its standard streams */
} lp_step_record;

/* A rank that the recorder has found in a step. */
typedef struct {
    uint64_t step;
    lp_rank_record rank;
} lp_step_rank_record;

/* The launch in whose rank --follow has put this recorder. */
typedef struct {
    uint64_t number;
    uint64_t pid, time_ns; /* of the launcher's start, on the script's host */
} lp_launch_record;

/* How a figure came about. */
typedef enum {
    LP_BY_COUNTING = 1,
    LP_BY_SAMPLING,
    LP_BY_SIMULATION, /* in another run, on a simulated machine */
    LP_BY_MODEL,      /* from other figures, under assumptions */
} lp_provenance;

/* What an event's samples are. */
enum {
    LP_SAMPLED, /* one in `period` occurrences */
    LP_COUNTED, /* what a counter gained between two readings */
    LP_EXACT,   /* every occurrence, one by one or added up */
};

enum {
    LP_LACKS_THREAD = 1,
    LP_LACKS_CPU = 2,
    LP_LACKS_TIME = 4,
    LP_LACKS_REGION = 8,
    LP_LACKS_CODE = 16,
};

enum {
    LP_SIGNED = 1,        /* its weights and `merged` are changes, and may be negative */
    LP_ESTIMATED = 2,     /* `merged` is the number of sampled occurrences behind a weight */
    LP_OF_CALLEE = 4,     /* its place is a function's start, and its stack begins with the call */
    LP_OVERLAPPING = 8,   /* a weight includes those of the calls made meanwhile */
    LP_OF_REGIONS = 16,   /* it belongs to a region and a thread, but to no code, CPU or time */
    LP_PARTLY_KNOWN = 32, /* where it has no samples it is unknown, not 0 */
    LP_PROVEN = 64,       /* its counter has counted in a trial, so a total of 0 is real */
};

typedef struct {
    uint64_t id;
    const char *name, *column;
    const char *unit;        /* "ns", "cycles", or NULL for a plain count */
    const char *aggregation; /* how rows add up: "sum" or "max" */
    const char *formula;     /* over other events' columns; such an event has no samples */
    const char *missing;     /* why it could not be counted */
    uint64_t period;
    uint64_t source;
    uint64_t group;      /* events of one group were counted over the same time; 0 for none */
    const char *twin_of; /* the column of the event that it repeats, for its group's formulas */
    uint64_t lacks;      /* what its samples do not say */
    uint64_t probe;      /* the bit of the probe that measures it within the program, or 0 */
    uint64_t traits;
    uint64_t provenance; /* 0 if it was measured in the run, as `source` says */
    const char *role;    /* the portable event that one of another provenance stands in for */
    uint64_t first_cache_bytes, last_cache_bytes; /* of the simulated caches behind it; or 0 */
} lp_event_record;

/* A column that is computed for each row. */
typedef struct {
    uint64_t id;
    const char *column;
    const char *formula; /* over events' columns and `seconds` */
    const char *missing; /* why this machine cannot give it */
    uint64_t decimals;
    uint64_t provenance; /* 0 for that of the measured events in it */
    const char *role;    /* the figure that it stands in for, such as "ipc"; or NULL */
    uint64_t is_share;   /* it lies between 0 and 1, whatever noise makes of its formula */
} lp_metric_record;

/* The role of a metric without a formula: it is the loops' figure that has its column. */
#define LP_FROM_LOOPS "loops"

/* A name that samples refer to, such as a region's. */
typedef struct {
    uint64_t id;
    const char *text;
} lp_label_record;

/* A stretch of time over which counters ran. */
typedef struct {
    uint64_t repeat, pass;
    uint64_t time_us; /* that its readings carry */
    uint64_t length_ns;
    uint64_t task_ns;   /* the program's CPU time in it */
    uint64_t system_ns; /* of the whole run, in its last span */
} lp_span_record;

enum { LP_MODE_USER = 1, LP_MODE_KERNEL = 2 };

typedef struct {
    uint64_t event, core_kind;
    const char *native, *level;
    uint64_t type, config, config1, config2;
    uint64_t modes, precise;
} lp_encoding_record;

/* hwloc's logical indexes; -1 where the machine has no such level. */
typedef struct {
    int64_t cpu, core, l3, numa, package, core_kind;
} lp_cpu_record;

typedef struct {
    const char *hwloc_xml;
} lp_topology_record;

typedef struct {
    uint64_t id;
    uint64_t process; /* unique in the file, which a pid is not */
    uint64_t pid, tid;
    uint64_t index;       /* by creation within the process */
    const char *command;  /* the process's name */
    uint64_t rank_from_1; /* of a rank that the recorder found among its descendants; else 0 */
    uint64_t unprobed;    /* the bits of the probes that do not work in its process */
    uint64_t step;        /* the ID of its lp_step_record; 0 for none */
} lp_thread_record;

typedef struct {
    uint64_t id;
    const char *path; /* or a name in brackets, for code that is no file */
    const char *build_id;
    const char *kept; /* the name of its copy among the recording's files */
    uint64_t mtime_ns;
    uint64_t in_kernel;      /* besides "[kernel]" itself */
    uint64_t max_kept_bytes; /* the limit of all copies together; 0 for none */
} lp_module_record;

/* A counter's reading, from the start of measurement up to this chunk. */
typedef struct {
    uint64_t event, core_kind;
    uint64_t value;
    uint64_t running_ns; /* the event was on a counter */
    uint64_t task_ns;    /* the program ran on those CPUs */
    uint64_t throttled_ns, lost;
    uint64_t unsampled; /* the value less the weight of its samples, modulo 2^64 */
    uint64_t threads;   /* that began meanwhile, each with a whole period to go */
} lp_count_record;

typedef struct {
    uint64_t task_ns;    /* CPU time of the program */
    uint64_t watched_ns; /* of that, on CPUs that were sampled */
    uint64_t lost;       /* records of any kind that the kernel dropped */
    uint64_t repeats;    /* how many runs of a repeated command are whole */
    uint64_t paused_ns;  /* elapsed while the program had paused the measurement */
    uint64_t paused_user_ns, paused_system_ns; /* the part of the end record's times in pauses */

    /* These leave out any delay and pauses, and what follows a duration. */
    uint64_t measured_ns; /* elapsed; 0 if the recorder gives none of them */
    uint64_t system_ns;   /* in whole ticks */
    uint64_t seen_ns;     /* the CPU time that the next two take into account */
    uint64_t queued_ns;   /* in which threads waited for a CPU, added up */
    uint64_t idle_ns;     /* elapsed, and not filled by those two */
} lp_progress_record;

typedef struct {
    uint64_t time_ns;
    uint64_t status, signal;
    uint64_t user_ns, system_ns, max_rss_bytes;
    uint64_t lacks_status; /* the program goes on, or is not lastprof's child */
} lp_end_record;

/* What the recorder's looks at a thread have found, in delays and pauses too. */
typedef struct {
    uint64_t thread;
    uint64_t from_ns, to_ns;        /* the look before the first that found it, and the last */
    uint64_t running_ns, queued_ns; /* on a CPU, and in the queue for one */
    uint64_t held_ns;       /* of a main thread: blocked, but not as if it waited for a message */
    uint64_t max_rss_bytes; /* likewise: of its process */
} lp_usage_record;

/* What a note is about. */
typedef enum {
    LP_ON_ANYTHING = 1,    /* its recorder did not say */
    LP_ON_FILES,           /* the recording's, which are cut, damaged or unreadable */
    LP_ON_MISSING_RANKS,   /* those that should have been recorded */
    LP_ON_RUN,             /* how it ended, and which part of it the figures cover */
    LP_ON_EVENTS,          /* what was counted, and how well */
    LP_ON_SAMPLES,         /* how they were taken, and what they miss */
    LP_ON_NAMES,           /* code without names, lines or loops */
    LP_ON_UNNAMED_SCRIPTS, /* a script's functions lack their names for some of the run */
    LP_ON_STACKS,
    LP_ON_SOURCES,
    LP_ON_PROBES,
    LP_ON_REGIONS,
    LP_ON_SIMULATION,
    LP_ON_TABLE, /* its rows and columns */
    LP_ON_COMPARISON,
    LP_ON_SKID,         /* samples that could not be charged to their cause */
    LP_ON_SAMPLE_COUNT, /* how many there are, and how many were lost */
} lp_note_kind;

typedef enum {
    LP_REMARK,  /* it helps to read the figures */
    LP_CAUTION, /* they are scaled up, or only a bound */
    LP_WARNING, /* they may mislead */
} lp_severity;

#define LP_WARNING_PREFIX "Warning: "

typedef struct {
    uint64_t id;
    const char *text; /* as it is shown: that of a warning begins with that prefix */
    uint64_t kind, severity;
} lp_note_record;

/* In a merged file's index: what has become of one recorder's file. */
typedef struct {
    uint64_t id;
    const char *path;
    const char *problem;                    /* why it could not be read; then it has no chunks */
    uint64_t offset, size_bytes;            /* of its chunks in the merged file */
    uint64_t damaged_bytes, missing_chunks; /* in the recorder's file */
} lp_packed_record;

/* What stands for the caller of an outermost frame: how the stack ends. */
enum {
    LP_STACK_WHOLE = 1,
    LP_STACK_BROKEN,   /* where unwind tables or frame pointers are absent */
    LP_STACK_TOO_DEEP, /* for the copied part of it; a larger copy would reach further */
    LP_STACK_TOO_MANY, /* the recorder had no room for more different stacks */
    LP_STACK_IN_LIBC,  /* frame pointers led to the C library: whole if that is its start-up code */
    LP_STACK_OUT_OF_REACH, /* of any copy, as behind a large array */
    LP_STACK_TOO_LONG,     /* for LP_MAX_STACK_DEPTH */
    LP_FIRST_FRAME = 8,
};

#define LP_MAX_STACK_DEPTH 1024
#define LP_MAX_FRAMES (1 << 20)

/* A call instruction, reached in one way. Its ID is above its caller's. */
typedef struct {
    uint64_t id, caller;
    uint64_t module, offset;
} lp_frame_record;

/* The offsets in these modules are only keys of the records below. */
#define LP_JIT_MODULE "[jit]"
#define LP_KERNEL_MODULE "[kernel]"

typedef struct {
    uint64_t offset;
    const char *name;                 /* as in the perf map or jitdump */
    const char *function_file, *file; /* from a jitdump's lines; else NULL */
    uint64_t line;
} lp_symbol_record;

typedef enum { LP_PEAK, LP_FROM_L1, LP_FROM_L2, LP_FROM_L3, LP_FROM_MEMORY, LP_LIMITS } lp_limit;

/* The most that the recorder's machine can do, as `lastprof ceilings` has measured it. */
typedef struct {
    uint64_t limit;
    uint64_t of_all_cores; /* else of one */
    uint64_t threads;      /* one on each core */
    uint64_t per_second;   /* of all those threads: FLOPs in double precision, or bytes */
    const char *vectors;   /* the instructions used, such as "AVX-512" */
} lp_ceiling_record;

/* One rank's part in a message or a collective; recording/passage.h says which are kept. */
typedef struct {
    uint64_t thread, module, offset, stack, mpi_call, peer_from_1, repeat; /* as in its samples */
    uint64_t role;
    uint64_t channel, ticket;   /* the same in all the ranks of the instance */
    uint64_t members;           /* of a collective */
    uint64_t period_ns;         /* by which it was drawn; 0 if all were kept */
    uint64_t exit_ns;           /* of the call that completed it, or that started a send */
    uint64_t length_ns;         /* of that call */
    uint64_t started_before_ns; /* from its start to that exit */
    uint64_t span_ns;           /* from the exit of the one before on the channel to this one */
    uint64_t inside_ns;         /* of that, in earlier calls with messages or collectives */
} lp_passage_record;

#define LP_MAX_REPEATS 10000
#define LP_ANY_CPU UINT64_MAX

typedef struct {
    const char *fields; /* 'n' for each number, 's' for each string */
    unsigned keys;      /* a record replaces the earlier one with the same first `keys` numbers */
    enum {
        LP_AS_PUT,    /* written in the next chunk */
        LP_REPEATED,  /* and again now and then, since nothing can be read without it */
        LP_ONCE_USED, /* written in the first chunk whose samples refer to it */
        LP_WHEN_USED, /* written in each chunk whose samples refer to it */
    } policy;
} lp_record_layout;

/* NULL for LP_SAMPLES and for kinds that this version does not know. */
const lp_record_layout *lp_record_layout_of(uint64_t kind);

#define LP_RECORD_MAX_FIELDS 24

typedef union {
    int64_t number;
    const char *text;
} lp_field;

/* The latest record of each kind and key, with its own copy of their strings. */
typedef struct lp_records lp_records;

lp_records *lp_records_new(void);
void lp_records_free(lp_records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_records, lp_records_free)

/* Returns the stored record, whose address stays the same when it is replaced. */
const void *lp_records_put(lp_records *records, lp_record_kind kind, const void *record);

/* Frees all of a kind. */
void lp_records_drop(lp_records *records, lp_record_kind kind);

/* `key` is the record's leading numbers, or NULL if the kind has none. NULL if it is absent. */
const void *lp_records_find(const lp_records *records, lp_record_kind kind, const void *key);

/* In the order in which they first came. */
const GPtrArray *lp_records_all(const lp_records *records, lp_record_kind kind);
