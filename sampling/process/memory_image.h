/* What a process's memory holds of a binary whose file can no longer be opened: its code, its
 * unwind tables and the names that it exports. Nothing that the process can write to is kept. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* An ELF file in memory, with the same offsets as the original; or -1. The binary's code from
 * `offset` on is mapped at `address`. */
int lp_open_memory_image(pid_t pid, uint64_t address, uint64_t offset);
