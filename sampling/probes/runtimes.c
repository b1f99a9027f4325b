#include "sampling/probes/runtimes.h"

#include "topology/rank.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const lp_runtime runtimes[] = {
    {.name = "Python",
     .program = "python[0-9.]*[dmt]?(-dbg)?",
     .agent = "python",
     .variable = "PYTHONPATH",
     .separator = ":",
     .before_agent = "",
     .tells_pauses = TRUE,
     .name_prefix = "py::"},
    {.name = "Java",
     .program = "java",
     .agent = "liblastprof-jvm.so",
     .variable = "JAVA_TOOL_OPTIONS",
     .separator = " ",
     .before_agent = "-agentpath:",
     .after_agent = " -XX:+PreserveFramePointer",
     .tells_pauses = TRUE},
    {.name = "Node.js", .program = "node(js)?", .agent = "liblastprof-node.so"},
    {.name = "Julia",
     .program = "julia(-[0-9.]+|-debug)?",
     .dump_switch = "ENABLE_JITPROFILING",
     .dump_folder = "JITDUMPDIR"},
};

static gboolean is_named(const char *pattern, const char *path)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern), *base = g_path_get_basename(path);
    return g_regex_match_simple(whole, base, G_REGEX_RAW, 0);
}

static char **interpreter_of(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char line[256] = "";
    if (fd >= 0 && pread(fd, line, sizeof line - 1, 0) > 0)
        line[strcspn(line, "\r\n")] = '\0';
    if (fd >= 0)
        close(fd);
    return g_str_has_prefix(line, "#!") ? g_strsplit_set(g_strchug(line + 2), " \t", -1) : NULL;
}

/* The path of the program with such a name, in the command or in a #! line. */
static char *find_program(const char *pattern, char *const *command, gboolean reads_scripts)
{
    gboolean runs_another =
        lp_launcher_kind_of(command) ||
        is_named("env|taskset|numactl|nice|nohup|time|timeout|hwloc-bind", *command);
    for (char *const *word = command; *word && (word == command || runs_another); word++) {
        /* As in "mpirun --map-by node". */
        if (word > command && g_regex_match_simple("^--?(map|rank)-by$", word[-1], G_REGEX_RAW, 0))
            continue;
        g_autofree char *path = g_find_program_in_path(*word);
        if (!path)
            continue;
        if (is_named(pattern, *word))
            return g_steal_pointer(&path);
        g_auto(GStrv) interpreter = reads_scripts ? interpreter_of(path) : NULL;
        char *found =
            interpreter && *interpreter ? find_program(pattern, interpreter, FALSE) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

const lp_runtime *lp_runtime_of(char *const *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
        g_autofree char *path = find_program(runtimes[i].program, command, TRUE);
        if (path)
            return &runtimes[i];
    }
    return NULL;
}
