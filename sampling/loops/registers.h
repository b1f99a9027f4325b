/* The general registers of a sample: how to ask the kernel for them, and where they then are. */
#pragma once

#include "sampling/base/sample_layout.h"

/* Each is tried if the kernel refuses the one before. Only hardware events give SVE's length. */
typedef enum { LP_WITH_VECTOR_LENGTH, LP_ONLY_GENERAL, LP_NO_REGISTERS } lp_register_wish;

/* After lp_ask_for_stacks(). `is_precise` says whether the event is so on any kind of core. */
void lp_ask_for_registers(struct perf_event_attr *attr, lp_register_wish wish, gboolean is_precise);

/* The most that a sample then takes in a ring, without stacks and data addresses. */
size_t lp_sample_with_registers_bytes(void);

enum { LP_MOST_GENERAL_REGISTERS = 32 };

/* It must never be written anywhere. */
typedef struct {
    uint64_t by_number[LP_MOST_GENERAL_REGISTERS]; /* as in asm/perf_regs.h */
    uint32_t known;                                /* a bit for each of them */
    unsigned vector_bytes;                         /* SVE's, or 0 */
    int64_t skid_bytes; /* from the sample's address to the instruction that they belong to */
} lp_registers;

/* For a sample at `ip` in user mode. FALSE if it has none, or their instruction is unknown. */
gboolean lp_registers_of_sample(const struct perf_event_attr *attr, const lp_raw_sample *sample,
                                uint64_t ip, lp_registers *registers);

/* In the order of LP_GENERAL_REGISTER for code of an EM_ number. FALSE if any is missing. */
gboolean lp_registers_in_order(const lp_registers *registers, unsigned machine,
                               uint64_t ordered[LP_MOST_GENERAL_REGISTERS]);
