#include "plots/export/export.h"
#include "cli/commands/commands.h"
#include "cli/common/earlier_output.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/progress.h"
#include "cli/common/time_window.h"
#include "plots/files/named_file.h"

#include <unistd.h>

/* A file of the user's is refused; in a batch job, the export goes beside it. */
static gboolean spare_users_file(char **path, GError **error)
{
    if (lp_is_descriptor_name(*path) || lp_may_replace(*path, LP_EXPORTED_PROFILE))
        return TRUE;

    g_autoptr(lp_batch) batch = lp_batch_detect(environ);
    gboolean has_terminal = isatty(STDIN_FILENO) || isatty(STDERR_FILENO);
    gboolean is_unattended =
        batch && batch->id && !batch->is_interactive && (batch->is_scripted || !has_terminal);
    if (!is_unattended) {
        lp_refuse_to_replace(*path, LP_EXPORTED_PROFILE, error);
        return FALSE;
    }

    g_autofree char *taken = *path;
    *path = lp_name_beside(taken, batch->id);
    lp_say("%s is no earlier export, so this one goes to %s", taken, *path);
    return TRUE;
}

/* The checksum goes out first: whoever ends this process must know of any file that it leaves. */
static gboolean write_file(const lp_export_format *format, const lp_export *export, char **path,
                           gboolean force, gboolean tells_checksum, GError **error)
{
    g_autoptr(GBytes) content = lp_export_bytes(format->write, export, error);
    if (!content || !lp_check_not_input(*path, export->profile, error))
        return FALSE;
    if (!force && !spare_users_file(path, error))
        return FALSE;

    if (tells_checksum) {
        g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
        fputs(checksum, stdout);
        fflush(stdout);
    }
    return lp_replace_named_file(*path, content, export->profile, error);
}

int lp_export_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *format_name = NULL, *event = NULL, *path = NULL;
    g_auto(GStrv) where = NULL;
    gboolean tells_checksum = FALSE, force = FALSE;
    g_auto(lp_window_options) window;
    lp_window_options_init(&window);
    const GOptionEntry entries[] = {
        LP_VALUE("format", 0, &format_name, "FORMAT",
                 "folded, flamegraph, callgraph, pprof, trace or callgrind"),
        LP_VALUE("event", 0, &event, "EVENT", "The event to show (the first)"),
        LP_VALUES("where", 0, &where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        LP_VALUE("output", 'o', &path, "FILE", "Write here, not on stdout"),
        LP_FLAG("force", 0, &force, "Replace that file even if it is no earlier export"),
        {"checksum", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &tells_checksum, NULL, NULL},
        {0},
    };
    lp_syntax syntax = {
        "DIR --format FORMAT", "Writes a recording for another viewer.", {entries, window.entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    lp_name_fill(&path);
    const lp_export_format *format = operands ? lp_export_format_find(format_name, &error) : NULL;
    lp_export export = {.query.where = where};
    if (format && format->is_binary && !path && isatty(STDOUT_FILENO))
        LP_USAGE_ERROR(&error, "%s is not text; name a file with -o", format->name);
    if (!format || error || !lp_query_check(&export.query, &error))
        return lp_fail(error);

    lp_question question = {0};
    g_autoptr(lp_profile) profile = lp_open_window(operands[0], &window, &question, &error);
    if (!profile || (format->needs_stacks && !lp_check_stacks(profile, &error)) ||
        !(export.event = lp_tree_event(profile, event, &error)))
        return lp_fail(error);
    lp_tree_query query = {.query = export.query, .by_line = format->by_line};
    query.query.sort = export.event->column;
    g_autoptr(lp_table) tree = NULL;
    if (!format->needs_no_tree && !(tree = lp_tree_run(&question, &query, &error)))
        return lp_fail(error);

    if (!path)
        lp_progress_end();
    g_autoptr(lp_notes) notes = lp_notes_new();
    export.notes = notes;
    export.question = &question;
    export.profile = profile;
    export.tree = tree;
    if (!(path ? write_file(format, &export, &path, force, tells_checksum, &error)
               : format->write(&export, stdout, &error)))
        return lp_fail(error);
    lp_say_notes(tree ? tree->notes : notes);
    return 0;
}
