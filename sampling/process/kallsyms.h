/* The names of the running kernel's functions, where /proc/kallsyms gives their addresses. */
#pragma once

#include "recording/writer.h"

typedef struct lp_kernel lp_kernel;

/* Notes it in the recording if the addresses are hidden. */
lp_kernel *lp_kernel_open(lp_writer *writer);
void lp_kernel_close(lp_kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_kernel, lp_kernel_close)

/* The offset in LP_KERNEL_MODULE that stands for the function there; 0 if it has no name. */
uint64_t lp_kernel_offset(lp_kernel *kernel, uint64_t address);
