/* A traced thread that has stopped at a system call. All that depends on the architecture. */
#pragma once

#include <glib.h>
#include <linux/audit.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __x86_64__
#define LP_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define LP_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

enum { LP_NO_SYSCALL = -1, LP_SYSCALL_ARGUMENTS = 6 };

typedef struct {
    pid_t tid;
    long number;
    uint64_t arguments[LP_SYSCALL_ARGUMENTS], given[LP_SYSCALL_ARGUMENTS];
    uint64_t free_stack; /* the memory below is unused */
    gboolean has_result; /* that is to replace the kernel's */
    long result;
} lp_syscall;

gboolean lp_syscall_read(pid_t tid, lp_syscall *call);

/* Has the kernel run the call as it now is. */
gboolean lp_syscall_submit(const lp_syscall *call);

/* When that has returned: gives the thread its own arguments back, and the result. */
void lp_syscall_finish(const lp_syscall *call);

/* The kernel is to do nothing, and the thread gets this: a value, or a negative errno. */
void lp_syscall_answer(lp_syscall *call, long result);

/* Both return how many bytes they could reach. */
size_t lp_syscall_peek(const lp_syscall *call, uint64_t address, void *data, size_t size);
size_t lp_syscall_poke(const lp_syscall *call, uint64_t address, const void *data, size_t size);

/* The path that an argument points to; NULL if it is out of reach, or too long. */
char *lp_syscall_path(const lp_syscall *call, int argument);

/* Points an argument to a copy of the data. If there is no room, answers the call with an error. */
void lp_syscall_replace(lp_syscall *call, int argument, const void *data, size_t size);
