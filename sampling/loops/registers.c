#include "sampling/loops/registers.h"

#include <elf.h>

/* Numbers of asm/perf_regs.h. A recording that is imported may be of the other architecture. */
enum { X86_SP = 7, ARM_VECTOR_GRANULES = 46 };
#define X86_GENERAL UINT64_C(0xff00ff)
#define ARM_GENERAL UINT64_C(0xffffffff)

static uint64_t own_mask(lp_register_wish wish G_GNUC_UNUSED)
{
    uint64_t mask = UINT64_C(1) << LP_USER_PC;
#if defined(__x86_64__)
    mask |= X86_GENERAL;
#else
    mask |= ARM_GENERAL;
    if (wish == LP_WITH_VECTOR_LENGTH)
        mask |= UINT64_C(1) << ARM_VECTOR_GRANULES;
#endif
    return mask;
}

void lp_ask_for_registers(struct perf_event_attr *attr, lp_register_wish wish, gboolean is_precise)
{
    if (wish == LP_NO_REGISTERS)
        return;

    attr->sample_type |= PERF_SAMPLE_REGS_USER;
    attr->sample_regs_user |= own_mask(wish);

    /* PEBS and IBS put their exact address into the registers of the later interrupt. Only the call
     * chain begins with that interrupt's own. */
    if (is_precise && !(attr->sample_type & PERF_SAMPLE_CALLCHAIN)) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_kernel = 1;
        attr->sample_max_stack = 1;
    }
}

size_t lp_sample_with_registers_bytes(void)
{
    enum { HEADER_WORDS = 1, CHAIN_WORDS = 3, ABI_WORDS = 1 };
    size_t words = HEADER_WORDS + __builtin_popcountll(LP_SAMPLE_TYPE) + CHAIN_WORDS + ABI_WORDS +
                   __builtin_popcountll(own_mask(LP_WITH_VECTOR_LENGTH));
    return words * sizeof(uint64_t);
}

gboolean lp_registers_of_sample(const struct perf_event_attr *attr, const lp_raw_sample *sample,
                                uint64_t ip, lp_registers *registers)
{
    uint64_t address = lp_sample_interrupted_at(sample);
    if (!address && !attr->precise_ip)
        address = ip;
    if (!sample->registers || !address)
        return FALSE;

    registers->known = (uint32_t)attr->sample_regs_user;
    registers->skid_bytes = (int64_t)(address - ip);
    registers->vector_bytes = 8 * lp_sample_register(attr, sample, ARM_VECTOR_GRANULES);

    const uint64_t *next = sample->registers;
    for (unsigned number = 0; number < LP_MOST_GENERAL_REGISTERS; number++)
        registers->by_number[number] = registers->known >> number & 1 ? *next++ : 0;
    return TRUE;
}

gboolean lp_registers_in_order(const lp_registers *registers, unsigned machine,
                               uint64_t ordered[LP_MOST_GENERAL_REGISTERS])
{
    static const uint8_t x86_numbers[] = {0, 2, 3, 1, 7, 6, 4, 5, 16, 17, 18, 19, 20, 21, 22, 23};

    if (machine == EM_AARCH64 && registers->known == ARM_GENERAL) {
        memcpy(ordered, registers->by_number, sizeof registers->by_number);
        return TRUE;
    }
    if (machine != EM_X86_64 || (registers->known & X86_GENERAL) != X86_GENERAL)
        return FALSE;

    for (size_t i = 0; i < G_N_ELEMENTS(x86_numbers); i++)
        ordered[i] = registers->by_number[x86_numbers[i]];

    /* A precise sample's interrupt may have come during a page fault. */
    gboolean are_the_kernels = (int64_t)registers->by_number[X86_SP] < 0;
    return !are_the_kernels;
}
