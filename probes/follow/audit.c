/* Hands a launcher over to lastprof, by whatever path a script has started it.
 *
 * The dynamic loader loads an audit library before any of the program's own, and this one is gone
 * again by then. So unlike a preloaded library it shares nothing with the program. It has no C
 * library, which the loader would have to load a second time for every command. */
#include "probes/follow_protocol.h"

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Those that submit another job must not pass our variables on to it. */
static const char names[][8] = {"srun",    "mpirun", "mpiexec", "orterun",
                                "prterun", "sbatch", "qsub",    "bsub"};

static void execute(const char *path, const char *const *words, char *const *environment)
{
#if defined(__x86_64__)
    long number = SYS_execve;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(path), "S"(words), "d"(environment)
                     : "rcx", "r11", "memory");
#elif defined(__aarch64__)
    register long number __asm__("x8") = SYS_execve;
    register const void *first __asm__("x0") = path;
    register const void *second __asm__("x1") = words;
    register const void *third __asm__("x2") = environment;
    __asm__ volatile("svc 0" : "+r"(first) : "r"(number), "r"(second), "r"(third) : "memory");
#else
    (void)path, (void)words, (void)environment;
#endif
}

/* What follows the prefix; NULL if the text does not begin with it. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++)
        if (*text++ != *prefix)
            return NULL;
    return text;
}

static bool is_launcher(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '/')
            name = at + 1;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rest = after(name, names[i]);
        if (rest && (!*rest || *rest == '.')) /* mpirun.openmpi, mpiexec.hydra */
            return true;
    }
    return false;
}

/* The path that was given to execve. The kernel's vector follows the environment. */
static const char *executed_path(char *const *environment)
{
    while (*environment)
        environment++;

    for (const Elf64_auxv_t *entry = (const void *)(environment + 1); entry->a_type; entry++)
        if (entry->a_type == AT_EXECFN)
            return (const char *)entry->a_un.a_val; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

/* If lastprof cannot be executed, the launcher simply goes on. */
__attribute__((constructor)) static void hand_over(int count, char **words, char **environment)
{
    if (count < 1 || !is_launcher(words[0]))
        return;

    const char *follower = NULL;
    for (char **entry = environment; *entry && !follower; entry++)
        follower = after(*entry, LP_FOLLOWER_VARIABLE "=");
    const char *path = follower ? executed_path(environment) : NULL;
    if (!path || !is_launcher(path))
        return;

    const char *all[count + 4];
    all[0] = follower;
    all[1] = LP_FOLLOW_WORD;
    all[2] = path;
    for (int i = 0; i <= count; i++)
        all[3 + i] = words[i];
    execute(follower, all, environment);
}

/* 0 asks the loader to unload us. */
__attribute__((visibility("default"))) unsigned la_version(unsigned version);

unsigned la_version(unsigned version)
{
    (void)version;
    return 0;
}
