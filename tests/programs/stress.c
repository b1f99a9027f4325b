/* stress PLUGIN: eight threads, in two waves, each allocate and write 20,000 times, while a timer's
 * handler writes, children come and go, and a library is loaded. Prints how often the handler ran,
 * and fails if a call changed errno. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, TURNS = 20000, CHILDREN = 20 };

static int sink;
static atomic_long alarms;
static void *_Atomic shared;

static void on_alarm(int number __attribute__((unused)))
{
    alarms += write(sink, "abc", 3) == 3; /* line: handler */
}

/* Each frees what another has allocated. */
static void *work(void *unused)
{
    for (int i = 0; i < TURNS; i++) {
        errno = EDOM;
        void *own = malloc(48); /* line: allocates */
        free(atomic_exchange(&shared, own));
        if (write(sink, "x", 1) != 1 || errno != EDOM) /* line: writes */
            exit(1);
    }
    return unused;
}

static void start_child(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        shared = malloc(1000); /* line: child */
        execlp("true", "true", (char *)NULL);
        _exit(1);
    }
    int status = 1;
    if (waitpid(pid, &status, 0) < 0 || status)
        exit(1);
}

int main(int argc, char **argv)
{
    sink = open("/dev/null", O_WRONLY);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int wave = 0; wave < 2; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < CHILDREN / 2; i++) {
            start_child();
            if (argc < 2 || dlclose(dlopen(argv[1], RTLD_NOW)))
                return 1;
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", (long)alarms);
    return 0;
}
