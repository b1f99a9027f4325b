#include "sampling/divert/tracee.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

enum { RED_ZONE_BYTES = 128 };

typedef struct {
    struct user_regs_struct all;
    unsigned long long *arguments[LP_SYSCALL_ARGUMENTS], *number, *result, *stack;
} registers;

static gboolean transfer(int request, pid_t tid, long set, void *data, size_t size)
{
    return ptrace(request, tid, set, &(struct iovec){data, size}) == 0;
}

static gboolean read_registers(pid_t tid, registers *r)
{
    struct user_regs_struct *all = &r->all;
#ifdef __x86_64__
    *r = (registers){.arguments = {&all->rdi, &all->rsi, &all->rdx, &all->r10, &all->r8, &all->r9},
                     .number = &all->orig_rax,
                     .result = &all->rax,
                     .stack = &all->rsp};
#else
    unsigned long long *x = all->regs;
    *r = (registers){.arguments = {x, x + 1, x + 2, x + 3, x + 4, x + 5},
                     .number = x + 8,
                     .result = x,
                     .stack = &all->sp};
#endif
    return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, all, sizeof *all);
}

static gboolean write_registers(pid_t tid, registers *r)
{
    return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r->all, sizeof r->all);
}

gboolean lp_syscall_read(pid_t tid, lp_syscall *call)
{
    registers r;
    if (!read_registers(tid, &r))
        return FALSE;

    *call =
        (lp_syscall){.tid = tid, .number = (int)*r.number, .free_stack = *r.stack - RED_ZONE_BYTES};
    for (int i = 0; i < LP_SYSCALL_ARGUMENTS; i++)
        call->arguments[i] = call->given[i] = *r.arguments[i];
    return TRUE;
}

gboolean lp_syscall_submit(const lp_syscall *call)
{
    registers r;
    if (!read_registers(call->tid, &r))
        return FALSE;

    for (int i = 0; i < LP_SYSCALL_ARGUMENTS; i++)
        *r.arguments[i] = call->arguments[i];
#ifdef __x86_64__
    *r.number = (unsigned long long)call->number;
#else
    if (!transfer(PTRACE_SETREGSET, call->tid, NT_ARM_SYSTEM_CALL, &(int){(int)call->number},
                  sizeof(int)))
        return FALSE;
#endif
    return write_registers(call->tid, &r);
}

void lp_syscall_finish(const lp_syscall *call)
{
    registers r;
    if (!read_registers(call->tid, &r))
        return;

    /* On AArch64 the result takes the place of the first argument. */
    unsigned long long result = call->has_result ? (unsigned long long)call->result : *r.result;
    for (int i = 0; i < LP_SYSCALL_ARGUMENTS; i++)
        *r.arguments[i] = call->given[i];
    *r.result = result;
    write_registers(call->tid, &r);
}

void lp_syscall_answer(lp_syscall *call, long result)
{
    call->number = LP_NO_SYSCALL;
    call->has_result = TRUE;
    call->result = result;
}

/* Not process_vm_readv, which containers forbid more often than ptrace. */
static int open_memory(const lp_syscall *call)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", call->tid);
    return open(path, O_RDWR | O_CLOEXEC);
}

size_t lp_syscall_peek(const lp_syscall *call, uint64_t address, void *data, size_t size)
{
    int memory = open_memory(call);
    ssize_t done = pread(memory, data, size, (off_t)address);
    close(memory);
    return (size_t)MAX(done, 0);
}

size_t lp_syscall_poke(const lp_syscall *call, uint64_t address, const void *data, size_t size)
{
    int memory = open_memory(call);
    ssize_t done = pwrite(memory, data, size, (off_t)address);
    close(memory);
    return (size_t)MAX(done, 0);
}

char *lp_syscall_path(const lp_syscall *call, int argument)
{
    char path[PATH_MAX]; /* the kernel's own limit */
    size_t size = lp_syscall_peek(call, call->given[argument], path, sizeof path);
    return memchr(path, '\0', size) ? g_strdup(path) : NULL;
}

void lp_syscall_replace(lp_syscall *call, int argument, const void *data, size_t size)
{
    call->free_stack = (call->free_stack - size) & ~UINT64_C(15);
    call->arguments[argument] = call->free_stack;

    if (lp_syscall_poke(call, call->free_stack, data, size) != size)
        lp_syscall_answer(call, -EFAULT);
}
