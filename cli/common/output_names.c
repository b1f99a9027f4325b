#include "cli/common/output_names.h"

#include "cli/common/job.h"

#include <unistd.h>

/* What sbatch writes for %a outside an array, and the most digits that it pads to. */
#define NO_ARRAY_INDEX "4294967294"
enum { MOST_DIGITS = 10 };

/* Leaves room for the rest of a name within a file system's 255 bytes. */
enum { MOST_TITLE_BYTES = 100 };

typedef struct {
    char letter; /* 0 if the text is no field */
    size_t digits;
    const char *end;
} field;

static field field_at(const char *text)
{
    if (text[0] != '%')
        return (field){0};
    if (text[1] && strchr("jh%", text[1]))
        return (field){text[1], 0, text + 2};

    const char *letter = text + 1 + strspn(text + 1, G_CSET_DIGITS);
    if (!*letter || !strchr("Aax", *letter))
        return (field){0};
    guint64 digits = g_ascii_strtoull(text + 1, NULL, 10);
    return (field){*letter, MIN(digits, MOST_DIGITS), letter + 1};
}

/* One step of a path, which is not hidden, leads nowhere else and looks like no option. */
static char *harmless_title(const lp_name_values *values)
{
    const char *given = values->batch ? values->batch->title : NULL;
    char *title = given ? g_strdup(given) : g_path_get_basename(values->program);

    size_t length = MIN(strlen(title), MOST_TITLE_BYTES);
    while (length > 1 && (title[length] & 0xc0) == 0x80) /* within a character of UTF-8 */
        length--;
    title[length] = '\0';

    for (char *at = title; *at; at++)
        if (*at == '/' || g_ascii_iscntrl(*at))
            *at = '_';
    if (*title == '.' || *title == '-')
        *title = '_';
    return title;
}

static char *padded(const char *number, size_t digits)
{
    size_t length = strlen(number);
    gboolean is_number = strspn(number, G_CSET_DIGITS) == length;
    g_autofree char *zeros = g_strnfill(is_number && digits > length ? digits - length : 0, '0');
    return g_strconcat(zeros, number, NULL);
}

static char *value_of(field field, const lp_name_values *values)
{
    const lp_batch *batch = values->batch;
    switch (field.letter) {
    case 'j':
        return g_strdup(values->job);
    case 'h':
        return g_strdup(g_get_host_name());
    case 'A':
        return padded(batch && batch->array_id ? batch->array_id : values->job, field.digits);
    case 'a':
        return padded(batch && batch->array_index ? batch->array_index : NO_ARRAY_INDEX,
                      field.digits);
    case 'x':
        return harmless_title(values);
    default:
        return g_strdup("%");
    }
}

char *lp_name_from(const char *pattern, const lp_name_values *values)
{
    GString *name = g_string_new(NULL);
    for (const char *at = pattern; *at;) {
        field field = field_at(at);
        g_autofree char *text = field.letter ? value_of(field, values) : g_strndup(at, 1);
        at = field.letter ? field.end : at + 1;

        g_autofree char *escaped = lp_name_escape(text);
        if (!values->keeps_host)
            g_string_append(name, text);
        else
            g_string_append(name, field.letter == 'h' ? "%h" : escaped);
    }
    return g_string_free(name, FALSE);
}

void lp_name_fill(char **name)
{
    if (!*name)
        return;

    g_autofree char *job = lp_rank_job(environ, getppid());
    if (!job)
        job = lp_job_fresh_name();
    g_autoptr(lp_batch) batch = lp_batch_detect(environ);

    g_autofree char *pattern = *name;
    *name = lp_name_from(pattern, &(lp_name_values){job, batch, "lastprof", FALSE});
}

gboolean lp_name_uses(const char *pattern, char letter)
{
    for (const char *at = pattern; at && *at;) {
        field field = field_at(at);
        if (field.letter == letter)
            return TRUE;
        at = field.letter ? field.end : at + 1;
    }
    return FALSE;
}

char *lp_name_escape(const char *path)
{
    g_auto(GStrv) pieces = g_strsplit(path, "%", -1);
    return g_strjoinv("%%", pieces);
}
