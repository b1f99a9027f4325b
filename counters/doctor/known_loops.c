#include "counters/doctor/known_loops.h"

#include <link.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* In assembly, so that neither the compiler nor its flags change them. Each takes a value, its
 * turns and a constant, and returns the value. A run of no-ops follows each culprit, on which skid
 * can be read off, since all those instructions have the same length. */
#define LABEL(name) ".globl lp_mark_" #name "; .hidden lp_mark_" #name "; lp_mark_" #name ":\n"
#define BEGIN(name)                                                                                \
    ".p2align 6; .type lp_mark_" #name ", %function\n" LABEL(name) ".cfi_startproc\n"
#define END(name) ".cfi_endproc; .size lp_mark_" #name ", . - lp_mark_" #name "\n" LABEL(name##_end)
#define LOOP(name, before, body) BEGIN(name) ENTRY before "1:\n" body AGAIN RETURN END(name)
#define TIMES(count, code) ".rept " #count "\n" code ".endr\n"
#define EACH_FLOAT(code) ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" code ".endr\n"
#define RUNWAY TIMES(32, NOP)

// clang-format off
#if defined(__x86_64__)
enum { NOP_BYTES = 3 };
#define ENTRY        ".byte 0xf3, 0x0f, 0x1e, 0xfa\n" /* endbr64 */
#define NOP          "nopl (%rax)\n"
#define AGAIN        "dec %rsi; jnz 1b\n"
#define RETURN       "mov %rdi, %rax; ret\n"
#define ADD          "add %rsi, %rdi\n"
#define TOSS         "imul %rdx, %rdi; inc %rdi; test %rdi, %rdi\n"
#define BRANCH       "js 2f\n"
#define LOAD         "mov (%rdi), %rdi\n"
#define STORE        "mov %rsi, (%rdi)\n"
#define ADVANCE      "add %rdx, %rdi\n"
#define CLEAR_FLOAT  "pxor %xmm\\n, %xmm\\n\n"
#define FLOP         "addsd %xmm\\n, %xmm\\n\n"
#define CALL         "call "
#define OPEN_FRAME   "sub $40, %rsp; .cfi_adjust_cfa_offset 40\n"
#define CLOSE_FRAME  "add $40, %rsp; .cfi_adjust_cfa_offset -40\n"
#elif defined(__aarch64__)
enum { NOP_BYTES = 4 };
#define ENTRY        "hint 34\n" /* bti c */
#define NOP          "nop\n"
#define AGAIN        "subs x1, x1, 1; b.ne 1b\n"
#define RETURN       "ret\n"
#define ADD          "add x0, x0, x1\n"
#define TOSS         "mul x0, x0, x2; add x0, x0, 1; tst x0, x0\n"
#define BRANCH       "b.mi 2f\n"
#define LOAD         "ldr x0, [x0]\n"
#define STORE        "str x1, [x0]\n"
#define ADVANCE      "add x0, x0, x2\n"
#define CLEAR_FLOAT  "fmov d\\n, xzr\n"
#define FLOP         "fadd d\\n, d\\n, d\\n\n"
#define CALL         "bl "
#define OPEN_FRAME   "str x30, [sp, -48]!; .cfi_adjust_cfa_offset 48; .cfi_offset x30, -48\n"
#define CLOSE_FRAME  "ldr x30, [sp], 48; .cfi_adjust_cfa_offset -48; .cfi_restore x30\n"
#endif

#if LP_KERNELS_ARE_EXACT
__asm__(".pushsection .text\n"
        LOOP(adds,       "",           TIMES(8, ADD))
        LOOP(fewer_adds, "",           TIMES(8, ADD))
        LOOP(coins,      "",           TOSS LABEL(coins_culprit) BRANCH NOP "2:\n" RUNWAY)
        LOOP(chase,      "",           LABEL(chase_culprit) LOAD RUNWAY)
        LOOP(faults,     "",           LABEL(faults_culprit) STORE RUNWAY ADVANCE)
        LOOP(flops,      EACH_FLOAT(CLEAR_FLOAT), EACH_FLOAT(FLOP))
        BEGIN(first)  TIMES(12, ADD) RETURN END(first)
        BEGIN(second) OPEN_FRAME TIMES(12, ADD) CLOSE_FRAME RETURN END(second)
        BEGIN(calls)  ENTRY OPEN_FRAME "1:\n"
                      LABEL(first_call)  CALL "lp_mark_first\n"
                      LABEL(second_call) CALL "lp_mark_second\n"
                      LABEL(after_calls) AGAIN CLOSE_FRAME RETURN END(calls)
        ".popsection\n");
#define MARK(name) extern mark lp_mark_##name __attribute__((visibility("hidden")));
#else
enum { NOP_BYTES = 1 };
#define MARK(name) static uint64_t lp_mark_##name(uint64_t a, uint64_t b, uint64_t c) { return a + b + c; }
#endif

typedef uint64_t mark(uint64_t value, uint64_t turns, uint64_t constant);

#define RANGE(name) MARK(name) MARK(name##_end)
RANGE(adds) RANGE(fewer_adds) RANGE(coins) RANGE(chase) RANGE(faults) RANGE(flops)
RANGE(first) RANGE(second) RANGE(calls)
MARK(coins_culprit) MARK(chase_culprit) MARK(faults_culprit)
MARK(first_call) MARK(second_call) MARK(after_calls)

static const struct {
    mark *start, *culprit, *end;
} marks[LP_KNOWN_LOOPS] = {
    [LP_KNOWN_ADDS]       = {lp_mark_adds,       lp_mark_adds,           lp_mark_adds_end},
    [LP_KNOWN_FEWER_ADDS] = {lp_mark_fewer_adds, lp_mark_fewer_adds,     lp_mark_fewer_adds_end},
    [LP_KNOWN_COINS]      = {lp_mark_coins,      lp_mark_coins_culprit,  lp_mark_coins_end},
    [LP_KNOWN_CHASE]      = {lp_mark_chase,      lp_mark_chase_culprit,  lp_mark_chase_end},
    [LP_KNOWN_FAULTS]     = {lp_mark_faults,     lp_mark_faults_culprit, lp_mark_faults_end},
    [LP_KNOWN_FLOPS]      = {lp_mark_flops,      lp_mark_flops,          lp_mark_flops_end},
    [LP_KNOWN_CALLS]      = {lp_mark_calls,      lp_mark_calls,          lp_mark_calls_end},
};
// clang-format on

enum { TURNS_A_CALL = 20000, FAULT_BURSTS = 24, FAULTS_A_BURST = 256, PAUSE_US = 2000 };

typedef struct {
    int perf_fd;
    lp_pages memory;
    uint64_t random;
    lp_per_loop turns;
} runner;

static uint64_t call(runner *r, lp_known_loop loop, uint64_t value, uint64_t turns,
                     uint64_t constant)
{
    if (r->perf_fd >= 0)
        ioctl(r->perf_fd, PERF_EVENT_IOC_ENABLE, 0);
    value = marks[loop].start(value, turns, constant);
    if (r->perf_fd >= 0)
        ioctl(r->perf_fd, PERF_EVENT_IOC_DISABLE, 0);

    r->turns.of[loop] += (double)turns;
    return value;
}

#define MULTIPLIER 6364136223846793005U /* of Knuth's MMIX generator */

/* They alternate quickly, so that whatever else the core does slows both alike, and at a random
 * pace, so that no timer stays in step. */
static void run_adds(runner *r)
{
    r->random = r->random * MULTIPLIER + 1;
    uint64_t turns = TURNS_A_CALL / 8 + (r->random >> 32) % (TURNS_A_CALL / 4);
    call(r, LP_KNOWN_ADDS, 0, 3 * turns, 0);
    call(r, LP_KNOWN_FEWER_ADDS, 0, turns, 0);
}

static void run_chase(runner *r)
{
    lp_pages_evict(r->memory);

    /* Taking a right away empties the TLBs. */
    size_t bytes = LP_PAGES * r->memory.page_bytes;
    mprotect(r->memory.start, bytes, PROT_NONE);
    mprotect(r->memory.start, bytes, PROT_READ | PROT_WRITE);
    call(r, LP_KNOWN_CHASE, (uintptr_t)r->memory.start, LP_PAGES, 0);
}

/* In bursts with pauses, or their samples would come faster than a recorder takes them. */
static void run_faults(runner *r)
{
    for (unsigned burst = 0; burst < FAULT_BURSTS; burst++) {
        madvise(r->memory.start, FAULTS_A_BURST * r->memory.page_bytes, MADV_DONTNEED);
        call(r, LP_KNOWN_FAULTS, (uintptr_t)r->memory.start, FAULTS_A_BURST, r->memory.page_bytes);
        g_usleep(PAUSE_US);
    }
}

static void run_once(runner *r, lp_known_loop loop)
{
    if (loop == LP_KNOWN_ADDS)
        run_adds(r);
    else if (loop == LP_KNOWN_CHASE)
        run_chase(r);
    else if (loop == LP_KNOWN_FAULTS)
        run_faults(r);
    else
        r->random = call(r, loop, r->random, TURNS_A_CALL, MULTIPLIER);
}

static double cpu_milliseconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

lp_per_loop lp_known_loops_run(lp_per_loop milliseconds, int perf_fd)
{
    runner r = {.perf_fd = perf_fd, .random = 1};
    if (!LP_KERNELS_ARE_EXACT || !lp_pages_map(&r.memory, NULL))
        return r.turns;

    for (lp_known_loop loop = 0; loop < LP_KNOWN_LOOPS; loop++) {
        if (loop == LP_KNOWN_FEWER_ADDS || !(milliseconds.of[loop] > 0))
            continue;
        if (loop == LP_KNOWN_CHASE)
            lp_pages_link(r.memory);

        double end = cpu_milliseconds() + milliseconds.of[loop];
        do
            run_once(&r, loop);
        while (cpu_milliseconds() < end);
    }
    lp_pages_unmap(r.memory);
    return r.turns;
}

static int place_of(mark *address)
{
    return (int)((uintptr_t)address - (uintptr_t)lp_mark_adds);
}

lp_known_span lp_known_loop_span(lp_known_loop loop)
{
    return (lp_known_span){place_of(marks[loop].start), place_of(marks[loop].culprit),
                           place_of(marks[loop].end)};
}

unsigned lp_known_loop_skid(lp_known_loop loop, int place)
{
    lp_known_span span = lp_known_loop_span(loop);
    if (place < span.culprit) /* in the next turn */
        place = span.end;
    return (place - span.culprit + NOP_BYTES - 1) / NOP_BYTES;
}

lp_known_span lp_known_call_of(int place)
{
    int first = place_of(lp_mark_first_call), second = place_of(lp_mark_second_call);
    if (place >= place_of(lp_mark_first) && place < place_of(lp_mark_first_end))
        return (lp_known_span){first, first, second};
    if (place >= place_of(lp_mark_second) && place < place_of(lp_mark_second_end))
        return (lp_known_span){second, second, place_of(lp_mark_after_calls)};
    return (lp_known_span){0};
}

/* The program itself comes first. */
static int find_start(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size, void *file_offset)
{
    uint64_t address = (uintptr_t)lp_mark_adds - object->dlpi_addr;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            *(uint64_t *)file_offset = address - segment->p_vaddr + segment->p_offset;
    }
    return 1;
}

int lp_known_place(uint64_t file_offset)
{
    uint64_t start = 0;
    dl_iterate_phdr(find_start, &start);

    uint64_t place = file_offset - start;
    return place < (uint64_t)place_of(lp_mark_calls_end) ? (int)place : -1;
}
