/* file_changes FOLDER...: changes files in every way, and checks what it finds before and after.
 * test_diversion.py fills the folders. The exit status is 0 only for the first run in them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, __LINE__)
#define FAILS(call, code) CHECK((call) < 0 && errno == (code))

enum { CROWD = 1500 }; /* more than one getdents returns */

static void check(int holds, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, strerror(errno));
        exit(1);
    }
}

static int put(const char *path, int flags, const char *text)
{
    int fd = open(path, O_WRONLY | flags, 0644);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0 && close(fd) == 0;
}

static int holds(const char *path, const char *text)
{
    char found[64] = "";
    int fd = open(path, O_RDONLY);
    return fd >= 0 && read(fd, found, sizeof found - 1) >= 0 && close(fd) == 0 &&
           strcmp(found, text) == 0;
}

static struct stat status_of(const char *path)
{
    struct stat status = {0};
    lstat(path, &status);
    return status;
}

static int count_entries(const char *path)
{
    struct dirent **entries;
    return scandir(path, &entries, NULL, NULL) - 2;
}

static void change_contents(void)
{
    CHECK(put("new", O_CREAT | O_EXCL, "new") && holds("new", "new"));
    FAILS(open("appended", O_WRONLY | O_CREAT | O_EXCL, 0644), EEXIST);
    FAILS(open("absent/new", O_WRONLY | O_CREAT, 0644), ENOENT);
    FAILS(open("absent/", O_WRONLY | O_CREAT, 0644), EISDIR);

    CHECK(put("appended", O_APPEND, "+") && holds("appended", "old+"));
    CHECK(holds("emptied", "old") && put("emptied", O_TRUNC, "e") && holds("emptied", "e"));
    CHECK(holds("cut", "old") && truncate("cut", 1) == 0 && holds("cut", "o"));
    CHECK(put("link", O_APPEND, "+") && holds("linked", "old+"));

    char *memory = mmap(NULL, 3, PROT_READ | PROT_WRITE, MAP_SHARED, open("mapped", O_RDWR), 0);
    CHECK(memory != MAP_FAILED);
    memory[0]++;
    CHECK(holds("mapped", "pld"));

    char again[32];
    snprintf(again, sizeof again, "/dev/fd/%d", open("reopened", O_RDONLY));
    CHECK(put(again, O_APPEND, "+") && holds("reopened", "old+"));
}

static void change_attributes(void)
{
    CHECK(!(status_of("cut").st_mode & S_IXUSR) && chmod("cut", 0755) == 0);
    CHECK(status_of("cut").st_mode & S_IXUSR);

    CHECK(status_of("dated").st_mtime > 1);
    CHECK(utimensat(AT_FDCWD, "dated", (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    CHECK(status_of("dated").st_mtime == 1 && holds("dated", "old"));

    CHECK(!(status_of("read").st_mode & S_IXUSR) && fchmod(open("read", O_RDONLY), 0755) == 0);

    if (geteuid() != 0) {
        FAILS(open("locked/new", O_WRONLY | O_CREAT, 0644), EACCES);
        FAILS(unlink("locked/file"), EACCES);
        FAILS(open("locked/file", O_WRONLY | O_TRUNC), EACCES);
        CHECK(holds("locked/file", "old"));
    }
}

static void change_names(void)
{
    CHECK(unlink("deleted") == 0);
    FAILS(access("deleted", F_OK), ENOENT);
    CHECK(rename("moved", "replaced") == 0 && holds("replaced", "moved"));
    FAILS(access("moved", F_OK), ENOENT);

    CHECK(link("twin", "other twin") == 0 && put("other twin", O_APPEND, "+"));
    CHECK(holds("twin", "old+"));
    CHECK(symlink("tree/inner", "shortcut") == 0 && put("shortcut/../file", O_APPEND, "+"));

    FAILS(rmdir("tree"), ENOTEMPTY);
    CHECK(rename("tree", "forest") == 0 && mkdir("tree", 0755) == 0);
    CHECK(holds("forest/file", "old+") && holds("forest/inner/file", "old"));
    CHECK(count_entries("tree") == 0 && count_entries("forest") == 2);
}

static void empty_the_crowd(void)
{
    CHECK(put("crowd/one more", O_CREAT, "") && count_entries("crowd") == CROWD + 1);

    DIR *crowd = opendir("crowd");
    for (const struct dirent *entry; crowd && (entry = readdir(crowd));)
        CHECK(entry->d_name[0] == '.' || unlinkat(dirfd(crowd), entry->d_name, 0) == 0);
    CHECK(rmdir("crowd") == 0);
}

static void work_in_a_new_folder(void)
{
    CHECK(mkdir("made", 0755) == 0);
    char *expected = realpath("made", NULL);
    CHECK(expected && chdir("made") == 0 && strcmp(getcwd(NULL, 0), expected) == 0);

    pid_t child = fork();
    if (child == 0)
        _exit(!put("../appended", O_APPEND, "child"));
    CHECK(waitpid(child, NULL, 0) == child && holds("../appended", "old+child"));

    struct sockaddr_un address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    CHECK(connect(client, (void *)&address, sizeof address) == 0);
    CHECK(mkfifo("fifo", 0600) == 0 && open("fifo", O_RDWR) >= 0);
}

int main(int argc, char **argv)
{
    int home = open(".", O_RDONLY);
    for (int i = 1; i < argc; i++) {
        CHECK(fchdir(home) == 0 && chdir(argv[i]) == 0);
        change_contents();
        change_attributes();
        change_names();
        empty_the_crowd();
        work_in_a_new_folder();
    }
    return 0;
}
