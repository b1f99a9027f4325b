/* The trait late-stacks. setup_pebs_fixed_sample_data and setup_pebs_adaptive_sample_data put the
 * address of the causing instruction into the registers of the later interrupt. Only the call
 * chain is wholly the interrupt's. So here a precise sample's address goes one instruction back.
 *
 * The kernel's ring cannot be written to. The reader gets a copy, which is brought up to date
 * whenever it reads the clock. */
#include "calls.h"
#include "machine.h"

#include <asm/perf_regs.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RINGS = 64, PAGE_BYTES = 4096, LONGEST_INSTRUCTION = 15, KNOWN_ADDRESSES = 4096 };

typedef struct {
    struct perf_event_mmap_page *real, *copy;
    size_t data_bytes;
} ring;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ring rings[MOST_RINGS];
static pid_t _Atomic reader;

/* Earlier samples show where instructions begin. */
static uint64_t instruction_before(uint64_t address)
{
    static uint64_t known[KNOWN_ADDRESSES];
    known[address % KNOWN_ADDRESSES] = address;

    for (uint64_t before = address - 1; before + LONGEST_INSTRUCTION >= address; before--)
        if (known[before % KNOWN_ADDRESSES] == before)
            return before;
    return address;
}

/* perf_output_sample, for samples that begin with their ID and address. */
static void move_back(struct perf_event_header *record)
{
    uint64_t *words = (uint64_t *)(record + 1);
    struct perf_event_attr attr;
    if (record->type != PERF_RECORD_SAMPLE || !find_attr(words[0], &attr) || !attr.precise_ip)
        return;

    words[1] = instruction_before(words[1]);
    record->misc |= PERF_RECORD_MISC_EXACT_IP;

    uint64_t single_words = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                            PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                            PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
    uint64_t *at = words + __builtin_popcountll(attr.sample_type & single_words);
    if (attr.sample_type & PERF_SAMPLE_CALLCHAIN)
        at += 1 + *at;

    uint64_t pc_bit = UINT64_C(1) << PERF_REG_X86_IP;
    bool has_pc = attr.sample_type & PERF_SAMPLE_REGS_USER && attr.sample_regs_user & pc_bit;
    if (has_pc && *at != PERF_SAMPLE_REGS_ABI_NONE)
        at[1 + __builtin_popcountll(attr.sample_regs_user & (pc_bit - 1))] = words[1];
}

static uint64_t *word_at(struct perf_event_mmap_page *page, const ring *r, uint64_t position)
{
    return (uint64_t *)((char *)page + PAGE_BYTES + position % r->data_bytes);
}

/* Both rings have each record at the same position, so the reader's tail holds for both. */
static void update_copy(const ring *r)
{
    static union {
        struct perf_event_header header;
        uint64_t words[(UINT16_MAX + 1) / 8];
    } record;

    uint64_t head = __atomic_load_n(&r->real->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = r->copy->data_head; at < head; at += record.header.size) {
        record.words[0] = *word_at(r->real, r, at);
        size_t words = record.header.size / 8;

        for (size_t i = 0; i < words; i++)
            record.words[i] = *word_at(r->real, r, at + 8 * i);
        move_back(&record.header);
        for (size_t i = 0; i < words; i++)
            *word_at(r->copy, r, at + 8 * i) = record.words[i];
    }

    __atomic_store_n(&r->copy->data_head, head, __ATOMIC_RELEASE);
    __atomic_store_n(&r->real->data_tail, r->copy->data_tail, __ATOMIC_RELEASE);
}

static void *add_ring(void *real, size_t size)
{
    void *copy =
        HIDDEN(mmap)(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, real, PAGE_BYTES);

    pthread_mutex_lock(&lock);
    ring *r = rings;
    while (r->real && r < rings + MOST_RINGS - 1)
        r++;
    *r = (ring){real, copy, size - PAGE_BYTES};
    reader = getpid();
    pthread_mutex_unlock(&lock);
    return copy;
}

/* The C library's own declarations have reserved names for the parameters.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *real = HIDDEN(mmap)(address, size, protection, flags, fd, offset);
    bool is_ring = real != MAP_FAILED && size > PAGE_BYTES && is_event(fd);

    return is_ring && has_trait("late-stacks") ? add_ring(real, size) : real;
}

EXPORTED int munmap(void *address, size_t size)
{
    if (reader && reader == getpid()) {
        pthread_mutex_lock(&lock);
        for (ring *r = rings; r < rings + MOST_RINGS; r++)
            if (r->real && r->copy == address) {
                HIDDEN(munmap)(r->real, size);
                r->real = NULL;
            }
        pthread_mutex_unlock(&lock);
    }
    return HIDDEN(munmap)(address, size);
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = HIDDEN(clock_gettime)(clock, time);

    if (reader && reader == getpid()) {
        pthread_mutex_lock(&lock);
        for (const ring *r = rings; r < rings + MOST_RINGS; r++)
            if (r->real)
                update_copy(r);
        pthread_mutex_unlock(&lock);
    }
    return status;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
