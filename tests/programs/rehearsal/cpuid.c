/* Shows libpfm4, and through it PAPI, the made-up CPU. Few hosts can trap CPUID, so rehearsal.py
 * supplies a copy of libpfm4 that has UD2 in its place. */
#include "machine.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { VENDOR_LEAF = 0, SIGNATURE_LEAF = 1, PMU_LEAF = 10, VENDOR_BYTES = 12, UD2_BYTES = 2 };

static const char *identity;

static uint32_t vendor_word(size_t index)
{
    uint32_t word;
    memcpy(&word, identity + index * sizeof word, sizeof word);
    return word;
}

static void answer(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint32_t leaf = registers[REG_RAX];

    registers[REG_RAX] = registers[REG_RBX] = registers[REG_RCX] = registers[REG_RDX] = 0;
    registers[REG_RIP] += UD2_BYTES;

    if (leaf == VENDOR_LEAF) {
        registers[REG_RAX] = PMU_LEAF;
        registers[REG_RBX] = vendor_word(0);
        registers[REG_RDX] = vendor_word(1);
        registers[REG_RCX] = vendor_word(2);
    } else if (leaf == SIGNATURE_LEAF) {
        registers[REG_RAX] = strtol(identity + VENDOR_BYTES, NULL, 16);
    } else if (leaf == PMU_LEAF) {
        /* Seven architectural events, counters of 48 bits, version 3; three fixed counters. */
        registers[REG_RAX] = 7 << 24 | 48 << 16 | core_of_type(PERF_TYPE_RAW)->counters << 8 | 3;
        registers[REG_RDX] = 48 << 5 | 3;
    }
}

EXPORTED int pfm_initialize(void)
{
    /* The region library loads it privately, where RTLD_NEXT does not look. */
    void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NOLOAD);
    int (*initialize)(void) = (int (*)(void))dlsym(library, "pfm_initialize");
    identity = getenv("REHEARSAL_CPUID");

    struct sigaction trap = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, before;
    sigaction(SIGILL, &trap, &before);
    int status = initialize();
    sigaction(SIGILL, &before, NULL);

    dlclose(library);
    return status;
}
