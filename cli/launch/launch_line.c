#include "cli/launch/launch_line.h"

#include "cli/launch/hydra.h"

#include <sys/mman.h>
#include <unistd.h>

#define REFUSE(error, ...) g_set_error(error, LP_LAUNCH_LINE_ERROR, 0, __VA_ARGS__)

/* Options without their dashes, each between spaces. One whose value is optional takes it only in
 * the same word, so it counts as a flag. */
typedef struct {
    const char *flags, *take_one, *take_two;
    const char *change_folder;
    const char *hide_program; /* the launcher finds, copies or runs it in a way of its own */
} option_names;

static const option_names options_of[] = {
    [LP_SRUN] =
        {
            .flags = " E h H I k K l O Q s u v V X Z compress contiguous disable-status exact "
                     "exclusive help hold immediate kill-on-bad-exit label multi-prog nice "
                     "no-allocate no-kill overcommit overlap oversubscribe preserve-env propagate "
                     "quiet quit-on-interrupt reboot spread-job test-only unbuffered usage "
                     "use-min-nodes verbose version whole x11 ",
            .take_one =
                " A b B c C d D e F G i J L m M n N o p q r S t T w W x account acctg-freq bb bbf "
                "begin chdir cluster-constraint clusters comment constraint core-spec "
                "cores-per-socket cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline "
                "delay-boot dependency distribution epilog error exclude export extra-node-info "
                "gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres "
                "gres-flags het-group hint input job-name jobid licenses mail-type mail-user "
                "mcs-label mem mem-bind mem_bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout "
                "network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu "
                "ntasks-per-node ntasks-per-socket open-mode output partition prefer priority "
                "profile prolog qos relative reservation signal slurmd-debug sockets-per-node "
                "switches task-epilog task-prolog tasks-per-node thread-spec threads "
                "threads-per-core time time-min tmp wait wckey ",
            .take_two = "",
            .change_folder = " D chdir ",
            .hide_program = " bcast container pty ",
        },
    [LP_OPEN_MPI_RUN] =
        {
            .flags = " h q v V allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot "
                     "display-allocation display-devel-map display-map display-topo "
                     "enable-recovery help merge-stderr-to-stdout nolocal nooversubscribe noprefix "
                     "oversubscribe pernode quiet report-bindings tag-output timestamp-output "
                     "use-hwthread-cpus verbose version xml ",
            .take_one = " c H n N np x am bind-to cpu-list cpu-set cpus-per-proc cpus-per-rank "
                        "default-hostfile display host hostfile machinefile map-by npernode "
                        "npersocket output output-filename ppr prefix rank-by rankfile report-pid "
                        "report-uri rf stdin timeout tune wd wdir ",
            .take_two = " gmca gpmixmca mca omca pmixmca prtemca ",
            .change_folder = " wd wdir ",
            .hide_program = " app debug debugger path preload-binary s set-cwd-to-session-dir ",
        },
    [LP_HYDRA_RUN] = {.change_folder = " wdir gwdir "},
};

typedef struct {
    lp_launch_syntax syntax;
    char *const *prefix;
    GPtrArray *words; /* so far */
    gboolean changes_folder, is_multi_prog;
} rewriter;

static gboolean is_among(const char *names, const char *name, size_t length)
{
    g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)length, name);
    return strstr(names, spaced) != NULL;
}

static gboolean is_option_among(const char *names, const char *word)
{
    const char *name = word + strspn(word, "-");
    return word[0] == '-' && is_among(names, name, strcspn(name, "="));
}

/* As getopt reads -lN2 or -ln 4. Returns how many further words are its value, or -1. */
static int values_of_letters(rewriter *r, const char *letters)
{
    const option_names *names = &options_of[LP_SRUN];
    for (; *letters; letters++) {
        r->changes_folder |= is_among(names->change_folder, letters, 1);
        if (is_among(names->take_one, letters, 1))
            return letters[1] ? 0 : 1;
        if (!is_among(names->flags, letters, 1))
            return -1;
        if (strchr("IkK", *letters)) /* the rest is its optional value */
            return 0;
    }
    return 0;
}

static int values_of(rewriter *r, const char *word)
{
    const option_names *names = &options_of[r->syntax];
    if (r->syntax == LP_SRUN && word[1] != '-')
        return values_of_letters(r, word + 1);

    r->changes_folder |= is_option_among(names->change_folder, word);
    r->is_multi_prog |= g_str_equal(word, "--multi-prog");
    if (is_option_among(names->hide_program, word))
        return -1;
    if (strchr(word, '=') || is_option_among(names->flags, word))
        return 0;
    if (is_option_among(names->take_two, word))
        return 2;
    return is_option_among(names->take_one, word) ? 1 : -1;
}

static gssize count_hydra_options(rewriter *r, char *const *words, GError **error)
{
    gssize count = lp_hydra_find_programs(words);
    if (count < 0)
        REFUSE(error, "its command line does not show its program");

    for (gssize i = 0; i < count; i++)
        r->changes_folder |= is_option_among(options_of[LP_HYDRA_RUN].change_folder, words[i]);
    return count;
}

/* How many of the words come before a program, a colon or the end; or -1. */
static gssize count_options(rewriter *r, char *const *words, GError **error)
{
    if (r->syntax == LP_HYDRA_RUN)
        return count_hydra_options(r, words, error);

    gssize count = 0, all = g_strv_length((char **)words);
    while (count < all && words[count][0] == '-') {
        if (g_str_equal(words[count], "--"))
            return count + 1;

        int values = values_of(r, words[count]);
        if (values < 0) {
            REFUSE(error, "--follow cannot handle its option %s", words[count]);
            return -1;
        }
        count += 1 + values;
    }
    return MIN(count, all);
}

/* The program under a name by which a rank's exec finds what the launcher would have found. Those
 * also look in the current folder, and srun's ranks may get no PATH. */
static char *find_program(const rewriter *r, const char *name, GError **error)
{
    g_autofree char *base = g_path_get_basename(name);
    gboolean is_prepared_for = r->syntax == LP_OPEN_MPI_RUN && g_str_equal(base, "java");
    g_autofree char *found = g_find_program_in_path(name);
    if (is_prepared_for)
        REFUSE(error, "it prepares for %s in a way of its own", base);
    else if (strchr(name, '/') && (found || r->changes_folder))
        return g_strdup(name);
    else if (found)
        return r->syntax == LP_SRUN ? g_steal_pointer(&found) : g_strdup(name);
    else if (!r->changes_folder && r->syntax != LP_HYDRA_RUN && access(name, X_OK) == 0)
        return g_strconcat("./", name, NULL);
    else
        REFUSE(error, "%s is no program on this node", name);
    return NULL;
}

static gboolean check_has_no_recorder(char *const *words, GError **error)
{
    for (; words[0] && words[1]; words++) {
        g_autofree char *base = g_path_get_basename(words[0]);
        if (g_str_equal(base, "lastprof")) {
            REFUSE(error, "it has a lastprof of its own");
            return FALSE;
        }
    }
    return TRUE;
}

static void add_words(GPtrArray *words, char *const *first, size_t most)
{
    for (size_t i = 0; i < most && first[i]; i++)
        g_ptr_array_add(words, g_strdup(first[i]));
}

/* A line is RANKS PROGRAM ARGUMENTS. Within single quotes srun takes all as it is. */
static char *prefix_lines(const rewriter *r, const char *text, GError **error)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    for (char *const *word = r->prefix; *word; word++) {
        if (strpbrk(*word, "'\n\\#")) {
            REFUSE(error, "--multi-prog cannot quote %s", *word);
            return NULL;
        }
        g_string_append_printf(prefix, word == r->prefix ? "%s " : "'%s' ", *word);
    }

    g_autoptr(GString) all = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields =
            g_regex_split_simple("^\\s*([-0-9,*]+)\\s+(\\S+)", *line, G_REGEX_RAW, 0);
        gboolean continues = line > lines && g_str_has_suffix(line[-1], "\\");
        if (continues || g_strv_length(fields) < 3) {
            g_string_append_printf(all, "%s\n", *line);
            continue;
        }

        g_autofree char *program = find_program(r, fields[2], error);
        if (!program || !check_has_no_recorder((char *[]){program, "", NULL}, error))
            return NULL;
        g_string_append_printf(all, "%s %s%s%s\n", fields[1], prefix->str, program,
                               fields[3] ? fields[3] : "");
    }
    return g_strdup(all->str);
}

static gboolean add_multi_prog(rewriter *r, const char *path, GError **error)
{
    enum { MOST_BYTES = 60000 }; /* that srun reads */
    g_autofree char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, NULL, NULL)) {
        REFUSE(error, "%s is no file that can be read", path);
        return FALSE;
    }

    g_autofree char *lines = prefix_lines(r, text, error);
    if (!lines)
        return FALSE;

    size_t size = strlen(lines);
    int fd = size < MOST_BYTES ? memfd_create("multi-prog", 0) : -1;
    if (fd < 0 || write(fd, lines, size) != (ssize_t)size) {
        REFUSE(error, "%s would become too long", path);
        return FALSE;
    }
    g_ptr_array_add(r->words, g_strdup_printf("/proc/self/fd/%d", fd));
    return TRUE;
}

static gboolean add_program(rewriter *r, const char *name, GError **error)
{
    if (r->is_multi_prog)
        return add_multi_prog(r, name, error);

    char *program = find_program(r, name, error);
    if (!program)
        return FALSE;

    add_words(r->words, r->prefix, G_MAXSIZE);
    g_ptr_array_add(r->words, program);
    return TRUE;
}

char **lp_launch_line_prefix(lp_launch_syntax syntax, char *const *words, char *const *prefix,
                             GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    rewriter r = {.syntax = syntax, .prefix = prefix, .words = all};
    if (!check_has_no_recorder(words, error))
        return NULL;

    /* Each turn begins at the launcher's name or at a colon. */
    while (*words) {
        add_words(all, words++, 1);
        gssize options = count_options(&r, words, error);
        if (options < 0)
            return NULL;

        add_words(all, words, options);
        words += options;
        if (*words && !g_str_equal(*words, ":") && !add_program(&r, *words++, error))
            return NULL;
        while (*words && !g_str_equal(*words, ":"))
            add_words(all, words++, 1);
    }

    g_ptr_array_add(all, NULL);
    return g_strdupv((char **)all->pdata);
}
