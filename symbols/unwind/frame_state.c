#include "symbols/unwind/frame_state.h"

#include <elf.h>
#include <string.h>

static const lp_architecture architectures[] = {
    {EM_X86_64, 17, 7, 6, 16, {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8}},
    {EM_AARCH64, 33, 31, 29, 32, {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                  11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                  22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32}},
};

const lp_architecture *lp_architecture_of(unsigned machine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (architectures[i].machine == machine)
            return &architectures[i];
    return NULL;
}

const lp_architecture *lp_own_architecture(void)
{
#if defined(__x86_64__)
    return lp_architecture_of(EM_X86_64);
#else
    return lp_architecture_of(EM_AARCH64);
#endif
}

gboolean lp_stack_word(const lp_frame_state *state, uint64_t address, uint64_t *word)
{
    uint64_t at = address - state->stack_start;
    if (at >= state->stack_bytes || state->stack_bytes - at < sizeof *word)
        return FALSE;
    memcpy(word, state->stack + at, sizeof *word);
    return TRUE;
}
