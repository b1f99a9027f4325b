#include "probes/timer/registers.h"

#include <signal.h>
#include <stdbool.h>

#if defined(__x86_64__)
/* No unwinding rule names the flags or a segment. */
uint64_t lp_read_register(const ucontext_t *context, unsigned number)
{
    static const int first_nine[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,
                                     REG_RDI, REG_RBP, REG_RSP, REG_RIP};
    if (number <= PERF_REG_X86_IP)
        return context->uc_mcontext.gregs[first_nine[number]];
    if (number >= PERF_REG_X86_R8)
        return context->uc_mcontext.gregs[REG_R8 + number - PERF_REG_X86_R8];
    return 0;
}

uint64_t lp_strip_signature(uint64_t address)
{
    return address;
}

/* The kernel enters a handler with the stack pointer at its rt_sigframe: a return address, its
 * struct ucontext, and the siginfo. The arguments point to those. */
static const ucontext_t *context_below(const ucontext_t *context)
{
    enum { KERNEL_CONTEXT_BYTES = 304 };
    const greg_t *r = context->uc_mcontext.gregs;
    bool enters_handler = r[REG_RDX] == r[REG_RSP] + 8 &&
                          r[REG_RSI] == r[REG_RDX] + KERNEL_CONTEXT_BYTES && r[REG_RAX] == 0 &&
                          r[REG_RDI] > 0 && r[REG_RDI] < NSIG;
    return enters_handler ? (const ucontext_t *)r[REG_RDX] : NULL;
}
#else
/* After the general registers come records, each with a magic number and its size. That of SVE
 * goes on with the length of a vector in bytes. */
static uint64_t vector_granules(const ucontext_t *context)
{
    enum { SVE_RECORD = 0x53564501, GRANULE_BYTES = 8 };
    const unsigned char *records = context->uc_mcontext.__reserved;
    const struct {
        uint32_t magic, size;
        uint16_t vector_bytes;
    } * record;

    for (size_t at = 0; at + sizeof *record <= sizeof context->uc_mcontext.__reserved;
         at += record->size) {
        record = (const void *)(records + at);
        if (record->magic == SVE_RECORD)
            return record->vector_bytes / GRANULE_BYTES;
        if (record->size == 0)
            break;
    }
    return 0;
}

uint64_t lp_read_register(const ucontext_t *context, unsigned number)
{
    if (number > LP_PC)
        return vector_granules(context);
    if (number == LP_PC)
        return context->uc_mcontext.pc;
    if (number == LP_SP)
        return context->uc_mcontext.sp;
    return context->uc_mcontext.regs[number];
}

uint64_t lp_strip_signature(uint64_t address)
{
    return address & ((UINT64_C(1) << 48) - 1);
}

/* The kernel enters a handler with the stack pointer at its rt_sigframe, which is the siginfo and
 * the context, and with the frame pointer above that. */
static const ucontext_t *context_below(const ucontext_t *context)
{
    const unsigned long long *x = context->uc_mcontext.regs;
    uint64_t sp = context->uc_mcontext.sp;
    bool enters_handler = x[1] == sp && x[2] == sp + sizeof(siginfo_t) &&
                          x[29] >= x[2] + sizeof(mcontext_t) && x[0] < NSIG &&
                          ((const siginfo_t *)sp)->si_signo == (int)x[0];
    return enters_handler ? (const ucontext_t *)x[2] : NULL;
}
#endif

const ucontext_t *lp_running_context(const ucontext_t *context)
{
    const ucontext_t *below = context_below(context);
    return below ? below : context;
}
