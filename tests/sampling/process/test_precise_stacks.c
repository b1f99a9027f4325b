/* Steps through some calls, and makes precise samples of the steps as the kernel would: with the
 * address of one, and the stack of a later one. Their callers must be those of a plain sample. */
#include "sampling/process/mappings.h"
#include "sampling/process/stacks.h"
#include "tests/recording/parts.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)

#define GROW(bytes) ".cfi_adjust_cfa_offset " #bytes "\n"
#define FUNCTION(name, body) #name ": .cfi_startproc\n" body "ret\n .cfi_endproc\n"
#define PUSHED(name, body) "push %" #name "\n" GROW(8) body "pop %" #name "\n" GROW(-8)
#define SHRINK(bytes) ".cfi_adjust_cfa_offset -" #bytes "\n"
#define FRAME(bytes, body)                                                                         \
    "sub $" #bytes ", %rsp\n" GROW(bytes) body "add $" #bytes ", %rsp\n" SHRINK(bytes)
#define TRAP_FLAG(how) "pushf\n" GROW(8) how ", (%rsp)\n popf\n" GROW(-8)
#define WORK "nop\n nop\n nop\n nop\n nop\n nop\n"

/* clang-format off */
__asm__(".pushsection .text\n"
        FUNCTION(leaf, WORK)
        FUNCTION(small, PUSHED(rbx, WORK "call leaf\n" WORK))
        FUNCTION(large, PUSHED(r12, PUSHED(rbx, FRAME(200, WORK))))
        FUNCTION(middle, FRAME(24, WORK "call small\n call large\n" WORK))
        FUNCTION(step_through_calls, PUSHED(r12, PUSHED(rbx, PUSHED(rax,
            /* What earlier calls have left on the stack must not matter. */
            "lea -512(%rsp), %rdi\n mov $64, %ecx\n xor %eax, %eax\n rep stosq\n"
            "xor %r12d, %r12d\n mov $6, %ebx\n"
            TRAP_FLAG("orq $0x100")
            "1: call middle\n" WORK "dec %ebx\n jnz 1b\n"
            TRAP_FLAG("andq $~0x100")))))
        ".popsection\n");
/* clang-format on */
void step_through_calls(void);

enum { MOST_STEPS = 400, WINDOW_BYTES = 16 << 10, BELOW_BYTES = 1024 };
enum { PERF_BP = 6, PERF_SP = 7, PERF_IP = 8 };

typedef struct {
    uint64_t bp, sp, ip;
    uint8_t window[WINDOW_BYTES];
} moment;

static moment *moments;
static unsigned moment_count;
static uint64_t window_start, window_bytes;

__attribute__((no_sanitize("address"))) static void
note_step(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (moment_count == MOST_STEPS)
        return;

    moment *now = &moments[moment_count++];
    now->bp = registers[REG_RBP];
    now->sp = registers[REG_RSP];
    now->ip = registers[REG_RIP];

    const volatile uint8_t *stack = GSIZE_TO_POINTER(window_start);
    for (uint64_t i = 0; i < window_bytes; i++)
        now->window[i] = stack[i];
}

/* The arguments lie above all frames. */
static void take_moments(void)
{
    static uint8_t signal_stack[1 << 16];
    stack_t before;

    moments = g_new(moment, MOST_STEPS);
    moment_count = 0;
    window_start = (uintptr_t)__builtin_frame_address(0) - BELOW_BYTES;
    window_bytes = MIN((uintptr_t)program_invocation_name - window_start, WINDOW_BYTES);

    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &before);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = note_step, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    step_through_calls();
    sigaltstack(&before, NULL);
}

/* The indexes of the moments that a sample has its parts from. */
typedef struct {
    unsigned address, registers, interrupt;
} origins;

static uint64_t callers_of(lp_stacks *stacks, const lp_thread *thread, origins from,
                           unsigned precise)
{
    struct perf_event_attr attr = {.precise_ip = precise};
    lp_ask_for_stacks(&attr, LP_UNWIND_DWARF, WINDOW_BYTES);
    attr.sample_regs_user = 1 << PERF_BP | 1 << PERF_SP | 1 << PERF_IP;

    uint64_t ip = moments[from.address].ip, sp = moments[from.registers].sp;
    const uint64_t registers[] = {moments[from.registers].bp, sp, ip};
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_USER, moments[from.interrupt].ip};
    lp_raw_sample sample = {.ip = ip,
                            .chain = chain,
                            .chain_length = G_N_ELEMENTS(chain),
                            .registers = registers,
                            .stack = moments[from.interrupt].window + (sp - window_start),
                            .stack_bytes = window_bytes - (sp - window_start)};
    return lp_stacks_of_sample(stacks, thread, &attr, &sample, TRUE);
}

/* Shares of the samples in the second half, when each function has been seen once. */
typedef struct {
    double wrong, cut;
} faults;

static gboolean is_cut(const GArray *frames, uint64_t stack)
{
    while (stack >= LP_FIRST_FRAME)
        stack = g_array_index(frames, lp_frame_record, stack - LP_FIRST_FRAME).caller;
    return stack != LP_STACK_WHOLE;
}

static faults sample_each_step(unsigned skid, gboolean has_early_registers, unsigned precise)
{
    remove(lp_test_scratch("part"));
    g_autoptr(lp_writer) writer =
        start_part(lp_test_scratch("part"), "node1", LP_DEFAULT_MAX_BYTES);
    g_autoptr(lp_modules) modules = lp_modules_new(writer, lp_test_scratch("files"));
    lp_tasks *tasks = lp_tasks_new(writer);
    lp_stacks *stacks = lp_stacks_new(writer, modules, NULL);
    lp_thread *thread = lp_tasks_thread(tasks, getpid(), getpid());
    lp_read_mappings(thread, getpid(), modules, FALSE);

    uint64_t found[MOST_STEPS], truths[MOST_STEPS];
    unsigned count = moment_count - skid, first = count / 2;
    for (unsigned i = 0; i < count; i++) {
        origins from = {i, has_early_registers ? i + 1 : i + skid, i + skid};
        found[i] = callers_of(stacks, thread, from, precise);
        truths[i] = callers_of(stacks, thread, (origins){i, i, i}, 0);
        lp_writer_sample(writer, &(lp_sample){.stack = found[i]});
        lp_writer_sample(writer, &(lp_sample){.stack = truths[i]});
    }
    lp_stacks_free(stacks);
    lp_tasks_free(tasks);
    end_part(writer, 2 * SECOND);

    g_autoptr(lp_part) part = lp_part_open(lp_test_scratch("part"), NULL);
    g_autoptr(GArray) frames = lp_part_frames(part);
    faults seen = {0};
    for (unsigned i = first; i < count; i++) {
        CHECK(!is_cut(frames, truths[i]), "the plain sample of step %u is cut", i);
        seen.wrong += found[i] != truths[i];
        seen.cut += is_cut(frames, found[i]);
    }
    return (faults){seen.wrong / (count - first), seen.cut / (count - first)};
}

static void a_precise_sample_has_the_callers_of_its_own_address(void)
{
    take_moments();
    REQUIRE(moment_count > 300);

    CHECK(sample_each_step(1, FALSE, 0).cut > 0.1, "the skid does no harm to begin with");
    for (unsigned skid = 1; skid < 30; skid += 4) {
        faults late = sample_each_step(skid, FALSE, 2);
        CHECK(late.wrong == 0, "%f are wrong, %u steps later", late.wrong, skid);

        /* Later calls may have left their own return addresses, or overwritten all. */
        faults early = sample_each_step(skid, TRUE, 2);
        CHECK(skid > 17 || early.cut == 0, "%f are cut, %u steps later", early.cut, skid);
        CHECK(skid > 1 || early.wrong == 0, "%f are wrong at once", early.wrong);
    }
    g_free(moments);
}

#else

static void a_precise_sample_has_the_callers_of_its_own_address(void)
{
    lp_test_skip("only x86-64 has precise samples");
}

#endif

TEST_MAIN(TEST(a_precise_sample_has_the_callers_of_its_own_address))
