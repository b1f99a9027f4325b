#include "cli/launch/follow.h"

#include "cli/common/messages.h"
#include "cli/launch/hydra.h"
#include "cli/launch/launch_line.h"
#include "probes/follow_protocol.h"
#include "sampling/base/clock.h"
#include "sampling/probes/environment.h"
#include "sampling/probes/install_paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define ASAN_OPTION "verify_asan_link_order=0"
#define FOLLOWED_OPTION "--followed="

/* Its arguments are a recorder's words and then the program's, and $0 is the number of the former.
 * A node may lack lastprof or its libraries, and must run the program all the same. */
#define GUARD                                                                                      \
    "\"$1\" --help=words </dev/null >/dev/null 2>&1 && exec \"$@\"; shift \"$0\"; exec \"$@\""

/* No two processes of a cluster have the same. */
static char *identity_of(pid_t pid)
{
    return g_strdup_printf("%d.%" PRIu64 ".%s", pid, lp_process_stat_of(pid).start_ticks,
                           g_get_host_name());
}

/* Our own command line, for a rank. Its last word lacks the launch, which lp_follow_launch puts
 * before the identity. */
static GPtrArray *recorder_words(const lp_session *session, const char *self)
{
    const lp_launch *launch = session->launch;
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup(self));
    char **end = launch->command - g_str_equal(launch->command[-1], "--");
    for (char **word = launch->argv + 1; word < end; word++)
        g_ptr_array_add(words, g_strdup(*word));

    g_autofree char *folder = lp_session_folder_pattern(session);
    g_ptr_array_add(words, g_strdup_printf("%s=%s", session->measurement->folder_option, folder));
    g_ptr_array_add(words, g_strdup_printf("--launched=0:%s", launch->job->name));
    g_ptr_array_add(words, identity_of(getpid()));
    g_ptr_array_add(words, NULL);
    return words;
}

lp_launch_log *lp_follow_begin(const lp_session *session, char ***environment)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *library = lp_private_path(LP_FOLLOW_LIBRARY);
    g_autoptr(GPtrArray) words = self ? recorder_words(session, self) : NULL;
    lp_launch_log *log = words && library ? lp_launch_log_new((char **)words->pdata) : NULL;
    if (!log) {
        lp_say("warning: launches are not followed: " LP_FOLLOW_LIBRARY " cannot be used");
        return NULL;
    }

    int kept_fd; /* for as long as we live */
    g_autofree char *word = lp_path_as_word(library, &kept_fd);
    lp_variable_prepend(environment, "LD_PRELOAD", word, ":");
    lp_variable_prepend(environment, "ASAN_OPTIONS", ASAN_OPTION, ":");
    *environment = g_environ_setenv(*environment, LP_FOLLOWER_VARIABLE, self, TRUE);
    *environment =
        g_environ_setenv(*environment, LP_LAUNCH_LOG_VARIABLE, lp_launch_log_address(log), TRUE);
    return log;
}

/* Takes the first such item out of a variable's list, and leaves the rest as it is. */
static void remove_item(const char *variable, const char *item)
{
    const char *list = g_getenv(variable);
    const char *found = list ? strstr(list, item) : NULL;
    if (!found)
        return;

    size_t before = found - list;
    const char *after = found + strlen(item);
    if (*after)
        after++;
    else if (before)
        before--;

    g_autofree char *rest = g_strdup_printf("%.*s%s", (int)before, list, after);
    if (*rest)
        g_setenv(variable, rest, TRUE);
    else
        g_unsetenv(variable);
}

void lp_follow_forget(void)
{
    if (!g_getenv(LP_FOLLOWER_VARIABLE))
        return;
    g_unsetenv(LP_FOLLOWER_VARIABLE);
    g_unsetenv(LP_LAUNCH_LOG_VARIABLE);
    remove_item("ASAN_OPTIONS", ASAN_OPTION);

    const char *preloaded = g_getenv("LD_PRELOAD");
    g_auto(GStrv) libraries = g_strsplit_set(preloaded ? preloaded : "", ": ", -1);
    for (char **library = libraries; *library; library++) {
        g_autofree char *real = realpath(*library, NULL);
        if (real && g_str_has_suffix(real, "/" LP_FOLLOW_LIBRARY))
            remove_item("LD_PRELOAD", *library);
    }
}

/* bash passes on exported functions, which dash drops. With -p it reads no start-up file. */
static GPtrArray *prefix_of(char *const *recorder, unsigned number)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    gboolean has_bash = access("/bin/bash", X_OK) == 0;
    const char *const with_bash[] = {"/bin/bash", "--norc", "-pc", GUARD, NULL};
    const char *const without[] = {"/bin/sh", "-c", GUARD, NULL};
    for (const char *const *word = has_bash ? with_bash : without; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));

    unsigned count = g_strv_length((char **)recorder);
    g_ptr_array_add(words, g_strdup_printf("%u", count + 1));
    for (unsigned i = 0; i + 1 < count; i++)
        g_ptr_array_add(words, g_strdup(recorder[i]));
    g_ptr_array_add(words, g_strdup_printf(FOLLOWED_OPTION "%u:%d:%" PRIu64 ":%s", number, getpid(),
                                           lp_now_ns(), recorder[count - 1]));
    g_ptr_array_add(words, g_strdup("--"));
    g_ptr_array_add(words, NULL);
    return words;
}

static gboolean find_syntax(const char *path, lp_launch_syntax *syntax, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *name = g_path_get_basename(real ? real : path);
    const char *const open_mpi[] = {"orterun", "prterun", "prte", NULL};

    /* The mpirun of Open MPI 5 only becomes prterun. */
    g_autofree char *dir = g_path_get_dirname(real ? real : path);
    g_autofree char *open_mpi_tool = g_build_filename(dir, "ompi_info", NULL);

    if (lp_launcher_kind_of((char *[]){(char *)path, NULL}) == LP_REMOTE_LAUNCHER)
        *syntax = LP_SRUN;
    else if (lp_is_hydra((char *[]){(char *)path, NULL}))
        *syntax = LP_HYDRA_RUN;
    else if (g_strv_contains(open_mpi, name) || g_file_test(open_mpi_tool, G_FILE_TEST_EXISTS))
        *syntax = LP_OPEN_MPI_RUN;
    else
        g_set_error(error, LP_LAUNCH_LINE_ERROR, 0, "it is of an MPI that --follow does not know");
    return !*error;
}

/* NULL to leave them as they are. */
static char **followed_words(const char *path, char *const *words, const char *address)
{
    enum { MOST_COMMAND_BYTES = 1024 };
    if (!address || lp_launcher_kind_of(words) == LP_NO_LAUNCHER)
        return NULL;

    unsigned number = 0;
    g_autofree char *whole = lp_command_text(words);
    g_autofree char *command = g_strndup(whole, MOST_COMMAND_BYTES);
    g_auto(GStrv) recorder = lp_launch_log_enter(address, command, &number);
    if (!recorder)
        return NULL;

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) prefix = prefix_of(recorder, number);
    lp_launch_syntax syntax = LP_SRUN;
    char **followed = find_syntax(path, &syntax, &error)
                          ? lp_launch_line_prefix(syntax, words, (char **)prefix->pdata, &error)
                          : NULL;
    if (!followed)
        lp_say("this %s is not followed: %s", words[0], error->message);
    return followed;
}

int lp_follow_launch(char **words)
{
    g_autofree char *address = g_strdup(g_getenv(LP_LAUNCH_LOG_VARIABLE));
    lp_follow_forget();

    g_auto(GStrv) followed = followed_words(words[0], words + 1, address);
    if (followed)
        execv(words[0], followed);
    execv(words[0], words + 1);

    lp_say("cannot run '%s': %s", words[0], g_strerror(errno));
    return LP_PROGRAM_NOT_EXECUTABLE;
}

static gboolean is_ancestor(const char *identity)
{
    pid_t wanted = (pid_t)strtol(identity, NULL, 10), pid = getppid();
    while (pid > 0 && pid != wanted)
        pid = lp_process_stat_of(pid).parent;

    g_autofree char *found = pid > 0 ? identity_of(pid) : NULL;
    return g_strcmp0(found, identity) == 0;
}

lp_followed lp_followed_parse(const char *value)
{
    g_auto(GStrv) fields = g_strsplit(value, ":", 4);
    if (g_strv_length(fields) < 4)
        return (lp_followed){0};

    return (lp_followed){{g_ascii_strtoull(fields[0], NULL, 10),
                          g_ascii_strtoull(fields[1], NULL, 10),
                          g_ascii_strtoull(fields[2], NULL, 10)},
                         is_ancestor(fields[3])};
}
