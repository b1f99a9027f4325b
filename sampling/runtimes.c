#include "sampling/runtimes.h"

#include "topology/rank.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const lp_runtime runtimes[] = {
    {"Python", "python[0-9.]*[dmt]?(-dbg)?", "python", "PYTHONPATH", ":", "", "", TRUE,
     "python3\\.(1[2-9]|[2-9][0-9]).*"},
    {"Java", "java", "liblastprof-jvm.so", "JAVA_TOOL_OPTIONS", " ",
     "-agentpath:", " -XX:+PreserveFramePointer", TRUE, NULL},
    /* With --perf-basic-prof it would leave a log in the working folder. */
    {"Node.js", "node(js)?", NULL, "NODE_OPTIONS", " ",
     "--perf-basic-prof-only-functions --interpreted-frames-native-stack", "", FALSE, NULL},
};

static gboolean is_named(const char *pattern, const char *path)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern), *base = g_path_get_basename(path);
    return g_regex_match_simple(whole, base, G_REGEX_RAW, 0);
}

static char **interpreter_of(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    char line[256] = "";
    if (fd >= 0 && pread(fd, line, sizeof line - 1, 0) > 0)
        line[strcspn(line, "\r\n")] = '\0';
    if (fd >= 0)
        close(fd);
    return g_str_has_prefix(line, "#!") ? g_strsplit_set(g_strchug(line + 2), " \t", -1) : NULL;
}

/* The word of the command, or of a #! line, that has such a name. */
static char *find_word(const char *pattern, char *const *command, gboolean reads_scripts)
{
    gboolean runs_another =
        lp_launcher_kind_of(command) ||
        is_named("env|taskset|numactl|nice|nohup|time|timeout|hwloc-bind", *command);
    for (char *const *word = command; *word && (word == command || runs_another); word++) {
        if (is_named(pattern, *word))
            return g_strdup(*word);
        g_auto(GStrv) interpreter = reads_scripts ? interpreter_of(*word) : NULL;
        char *found = interpreter && *interpreter ? find_word(pattern, interpreter, FALSE) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

const lp_runtime *lp_runtime_of(char *const *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
        g_autofree char *word = find_word(runtimes[i].program, command, TRUE);
        if (word)
            return &runtimes[i];
    }
    return NULL;
}

gboolean lp_runtime_needs_stacks(const lp_runtime *runtime, char *const *command)
{
    g_autofree char *word = runtime->in_stacks ? find_word(runtime->program, command, TRUE) : NULL;
    g_autofree char *path = word ? g_find_program_in_path(word) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    return real && is_named(runtime->in_stacks, real);
}
