/* The state of the code that a signal has interrupted, on x86-64 and AArch64. */
#pragma once

#include <asm/perf_regs.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
enum { LP_PC = PERF_REG_X86_IP, LP_SP = PERF_REG_X86_SP, LP_FP = PERF_REG_X86_BP };
#else
enum { LP_PC = PERF_REG_ARM64_PC, LP_SP = PERF_REG_ARM64_SP, LP_FP = PERF_REG_ARM64_X29 };
#endif

/* By its number in asm/perf_regs.h. */
uint64_t lp_read_register(const ucontext_t *context, unsigned number);

/* Pointer authentication signs return addresses in their upper bits. */
uint64_t lp_strip_signature(uint64_t address);

/* If the same tick has brought a signal of the program's, as Go's scheduler sends them, ours comes
 * at the first instruction of that handler. This gives the code that was really running. */
const ucontext_t *lp_running_context(const ucontext_t *context);
