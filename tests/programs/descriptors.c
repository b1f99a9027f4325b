/* Each marked line writes to a descriptor whose number has just meant another file, or to none. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;
static int kept, other;

/* The child's write is the first that the thread's memory sees. */
static void *borrow(void *unused)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (vfork() == 0) {
        dup2(other, kept);
        _exit(write(kept, "x", 1) != 1);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    wait(NULL);
    sink = write(kept, "abc", 3); /* line: parent */
    return unused;
}

int main(void)
{
    kept = creat("kept", 0600);
    other = creat("other", 0600);

    closedir(fdopendir(open(".", O_RDONLY)));
    int copy = dup(kept);
    sink = write(copy, "a", 1); /* line: after_folder */

    sink = write(copy + 1, "ab", 2);  /* line: closed */
    sink = write(dup(kept), "ab", 2); /* line: reopened */

    char *text;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    fprintf(memory, "%d", copy); /* line: memory */
    fclose(memory);
    free(text);

    pthread_t thread;
    pthread_create(&thread, NULL, borrow, NULL);
    return pthread_join(thread, NULL);
}
