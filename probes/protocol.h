/* The memory that a recorder shares with the probes in its program.
 *
 * The recorder holds it as a memfd, which probes open through /proc, so the program's environment
 * and descriptors stay as they are. It is an lp_board, then an lp_slot for each of the board's
 * seats; a thread takes a seat and maps only that slot. The recorder checks every index it reads.
 * The preload library has a second such memory, whose slots are those of probes/ledger.h.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define LP_MEMORY_PREFIX "lastprof-"
#define LP_CHANNEL_NAME LP_MEMORY_PREFIX "channel"

enum {
    LP_PROTOCOL_VERSION = 1,
    LP_MAX_SEATS = 4096,
    LP_MAX_REGIONS = 1000,      /* names in one thread */
    LP_REGION_NAME_BYTES = 256, /* with the terminator */
    LP_MAX_REGION_EVENTS = 24,
    LP_MARKS = 1 << 15,
};

/* What probes do for a region. */
enum { LP_REGIONS_IGNORED, LP_REGIONS_MARKED, LP_REGIONS_COUNTED };

/* What probes have to say; the recorder puts it in words. */
enum {
    LP_PROBLEM_VERSION = 1 << 0,
    LP_PROBLEM_NO_SEAT = 1 << 1,
    LP_PROBLEM_BAD_NAME = 1 << 2,
    LP_PROBLEM_MANY_NAMES = 1 << 3,
    LP_PROBLEM_OWN_PAPI = 1 << 4,
    LP_PROBLEM_SHARED_PAPI = 1 << 5,
    LP_PROBLEM_PAPI_FAILED = 1 << 6,
    LP_PROBLEM_NO_ANSWER = 1 << 7,
    LP_PROBLEM_OWN_NEW = 1 << 8,
    LP_PROBLEM_SCANNED_PIPE = 1 << 9,
    LP_PROBLEM_LOST_BLOCKS = 1 << 10,
    LP_PROBLEM_MANY_PEERS = 1 << 11,
};

/* How probes open `encodings` themselves: as one group, or each alone so that they take turns. Then
 * a reading has their counts, the time for which each has run, and the time of the thread. */
enum { LP_OWN_GROUP, LP_OWN_TURNS };
enum { LP_MOST_IN_TURNS = (LP_MAX_REGION_EVENTS - 1) / 2 };

enum { LP_SEAT_FREE, LP_SEAT_TAKEN, LP_SEAT_READY };

typedef struct {
    _Atomic uint32_t state; /* only the recorder frees a seat, and clears its slot first */
    uint32_t pid, tid;
    uint64_t since_ns;
} lp_seat;

typedef struct {
    uint32_t version; /* these two are the same in every version */
    _Atomic uint32_t problems;
    uint32_t recorder_pid, regions, seat_count;
    uint64_t slot_bytes;
    uint64_t start_ns;
    uint64_t delay_ns; /* calls that end sooner after the start are left out */

    /* A probe sets `paused` and raises `requests`. The recorder acts, and copies the number to
     * `answered`, which is a futex. */
    _Atomic uint32_t paused, requests, answered;
    _Atomic uint64_t paused_user_ns, paused_system_ns;

    uint32_t probes;                 /* the LP_PROBE_ bits of probes/ledger.h */
    _Atomic uint32_t spawned_worlds; /* that MPI_Comm_spawn has started */
    _Atomic uint64_t dropped;        /* events that they could not book */

    _Atomic uint32_t seats_used; /* none beyond has ever been taken */
    uint32_t papi_version;       /* or an LP_OWN_ number */
    uint32_t event_count;        /* of the values in a reading */
    char papi_path[4096];
    char events[LP_MAX_REGION_EVENTS][512];
    struct {
        uint64_t config, config1, config2;
        uint32_t type;
        uint16_t user, kernel;
    } encodings[LP_MAX_REGION_EVENTS];
    lp_seat seats[LP_MAX_SEATS];
} lp_board;

enum { LP_NEVER_ENDED = 1, LP_NEVER_BEGUN = 2 };

/* One thread's sums over the calls of a region that have ended. */
typedef struct {
    _Atomic uint32_t open, mistakes;
    _Atomic uint64_t calls, elapsed_ns;
    _Atomic uint64_t first_ns, last_ns; /* the first begin and the last end */
    _Atomic uint64_t counted_ns;        /* the part of the time for which there are counts */
    _Atomic uint64_t counts[LP_MAX_REGION_EVENTS];
    char name[LP_REGION_NAME_BYTES];
} lp_region_sums;

/* A mark says which region is innermost from a moment on: the time after the board's start, above
 * the region's index plus 1, or 0 for none. */
enum { LP_MARK_BITS = 10, LP_MARK_UNKNOWN = (1 << LP_MARK_BITS) - 1 };

typedef struct {
    _Atomic uint32_t region_count;
    _Atomic uint64_t head;
    _Atomic uint64_t latest_mark; /* even if the ring had no room for it */
    lp_region_sums regions[LP_MAX_REGIONS];
    uint64_t marks[LP_MARKS];
    _Atomic uint64_t tail; /* the recorder's, so far from what the thread writes most */
} lp_slot;

static inline uint64_t lp_slot_offset(uint32_t seat, uint64_t slot_bytes)
{
    const uint64_t page = 64 << 10; /* the largest */
    return (sizeof(lp_board) / page + 1 + seat * (slot_bytes / page + 1)) * page;
}
