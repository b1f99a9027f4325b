/* Hands a launcher over to lastprof, by whatever path a script has started it. In other programs it
 * does nothing, and it takes the place of no function. */
#include "probes/follow_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

/* Those that submit another job must not pass our variables on to it. */
static const char *const names[] = {"srun",    "mpirun", "mpiexec", "orterun",
                                    "prterun", "sbatch", "qsub",    "bsub"};

static bool is_launcher(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strcspn(name, "."); /* mpirun.openmpi, mpiexec.hydra */

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

/* The C library has not started yet, so getenv would find nothing. */
static char *follower_in(char **environment)
{
    static const char start[] = LP_FOLLOWER_VARIABLE "=";
    for (; *environment; environment++)
        if (strncmp(*environment, start, strlen(start)) == 0)
            return *environment + strlen(start);
    return NULL;
}

/* The script may have loaded a module whose libraries lastprof cannot start with. That shows only
 * once execve has succeeded, so it is tried first. */
static bool can_start(char *follower, char **environment)
{
    pid_t child = fork();
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
        execve(follower, (char *[]){follower, "--help", NULL}, environment);
        _exit(127);
    }

    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* If lastprof cannot be executed, the launcher simply goes on. */
__attribute__((constructor)) static void hand_over(int count, char **words, char **environment)
{
    if (count < 1 || !is_launcher(words[0]))
        return;

    char *follower = follower_in(environment);
    char *path = (char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    if (!follower || !path || !is_launcher(path) || !can_start(follower, environment))
        return;

    char *all[count + 4];
    all[0] = follower;
    all[1] = LP_FOLLOW_WORD;
    all[2] = path;
    memcpy(all + 3, words, (count + 1) * sizeof *words);
    execve(follower, all, environment);
}
