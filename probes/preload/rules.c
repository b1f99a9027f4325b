#include "probes/preload/rules.h"

#include <dlfcn.h>

enum { KNOWN_BITS = 13 };

#define NEXT_EPOCH (UINT64_C(1) << 32)

typedef union {
    lp_frame_rule rule;
    uint64_t words[2];
} packed_rule;

/* Any thread writes these without a lock. An entry that is half written fails its checksum. */
static struct {
    _Alignas(32) _Atomic uint64_t checksum;
    _Atomic uint64_t words[2];
} known[1 << KNOWN_BITS];

_Atomic uint64_t lp_code_epoch = NEXT_EPOCH;

static uint64_t checksum_of(uint64_t address, uint64_t epoch, const packed_rule *packed)
{
    return address + (epoch >> 32) * UINT64_C(0x9e3779b97f4a7c15) +
           packed->words[0] * UINT64_C(0xbf58476d1ce4e5b9) +
           packed->words[1] * UINT64_C(0x94d049bb133111eb);
}

lp_frame_rule lp_frame_rule_at(uint64_t address, uint64_t epoch)
{
    if (!lp_code_is_steady(epoch))
        return lp_read_frame_rule(address);

    __auto_type entry = &known[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_BITS)];
    packed_rule packed = {.words = {entry->words[0], entry->words[1]}};
    if (LP_LIKELY(entry->checksum == checksum_of(address, epoch, &packed)))
        return packed.rule;

    packed.rule = lp_read_frame_rule(address);
    entry->words[0] = packed.words[0];
    entry->words[1] = packed.words[1];
    entry->checksum = checksum_of(address, epoch, &packed);
    return packed.rule;
}

LP_DECLARE_REAL(dlclose);

LP_EXPORT int dlclose(void *library)
{
    lp_code_epoch += NEXT_EPOCH + 1;
    int status = LP_REAL(dlclose)(library);
    lp_code_epoch--;
    return status;
}

LP_DECLARE_REAL(__cxa_finalize);

/* The C library unloads its modules, such as iconv's, without dlclose. Each calls this first. */
LP_EXPORT void finalize(void *library) __asm__("__cxa_finalize");
LP_EXPORT void finalize(void *library)
{
    void (*real)(void *) = lp_real_address(&real___cxa_finalize);

    real(library);
    lp_code_epoch += NEXT_EPOCH;
}
