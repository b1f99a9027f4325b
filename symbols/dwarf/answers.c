/* The file has a checksum of the rest, the stamp, the texts, and the answers as LEB128 numbers, in
 * which a text is its place among those, from 1. */
#include "symbols/dwarf/answers.h"

#include "base/cursor.h"
#include "symbols/elf/folding.h"

struct lp_answers {
    char *stamp;
    GStringChunk *texts;
    GHashTable *set;
    GPtrArray *all;
};

uint64_t lp_answers_checksum(uint64_t sum, const uint8_t *bytes, size_t size)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;

    sum = (sum + size + 1) * odd;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        sum = (sum ^ GUINT64_FROM_LE(word)) * odd;
        sum ^= sum >> 29;
    }
    return sum;
}

static guint hash_question(const void *data)
{
    const lp_dwarf_question *question = data;
    uint64_t mixed = (question->address * 1000003 + question->number) * 3 + question->asks;
    return (guint)(mixed * 0x9e3779b97f4a7c15 >> 32) +
           (question->name ? g_str_hash(question->name) : 0);
}

static gboolean same_question(const void *left, const void *right)
{
    const lp_dwarf_question *a = left, *b = right;
    return a->asks == b->asks && a->address == b->address && a->number == b->number &&
           g_strcmp0(a->name, b->name) == 0;
}

unsigned lp_answers_count(const lp_answers *answers)
{
    return answers->all->len;
}

const lp_dwarf_answer *lp_answers_find(const lp_answers *answers, const lp_dwarf_question *question)
{
    return g_hash_table_lookup(answers->set, question);
}

enum { TEXTS = 5 };

typedef struct {
    const char **of[TEXTS];
} answer_texts;

static answer_texts texts_of(lp_dwarf_answer *answer)
{
    lp_place *place = &answer->place;
    return (answer_texts){{&answer->question.name, &place->function, &place->function_file,
                           &place->file, &place->unit_file}};
}

/* Its texts are the answers' own already. */
static void take(lp_answers *answers, lp_dwarf_answer answer)
{
    if (lp_answers_find(answers, &answer.question))
        return;

    lp_dwarf_answer *own = g_new(lp_dwarf_answer, 1);
    *own = answer;
    g_ptr_array_add(answers->all, own);
    g_hash_table_add(answers->set, own);
}

void lp_answers_add(lp_answers *answers, const lp_dwarf_answer *answer)
{
    if (lp_answers_find(answers, &answer->question))
        return;

    lp_dwarf_answer copy = *answer;
    answer_texts texts = texts_of(&copy);
    for (size_t i = 0; i < TEXTS; i++)
        if (*texts.of[i])
            *texts.of[i] = g_string_chunk_insert_const(answers->texts, *texts.of[i]);
    take(answers, copy);
}

static uint64_t read_below(lp_cursor *in, uint64_t limit)
{
    uint64_t number = lp_cursor_uleb(in);
    if (number < limit)
        return number;

    lp_cursor_fail(in);
    return 0;
}

static lp_dwarf_answer read_answer(lp_cursor *in, const GPtrArray *all_texts)
{
    lp_dwarf_answer answer = {0};
    answer.question.asks = (lp_asks)read_below(in, LP_ASKS_KINDS);
    answer.question.address = lp_cursor_uleb(in);
    answer.question.number = lp_cursor_uleb(in);
    answer.verdict = (unsigned)read_below(in, LP_ONLY_AN_ALIAS + 1);
    answer.place.line = (unsigned)read_below(in, (uint64_t)G_MAXUINT + 1);
    answer.place.function_line = (unsigned)read_below(in, (uint64_t)G_MAXUINT + 1);
    answer.place.is_inlined = (gboolean)read_below(in, 2);

    answer_texts texts = texts_of(&answer);
    for (size_t i = 0; i < TEXTS; i++)
        *texts.of[i] = all_texts->pdata[read_below(in, all_texts->len)];
    return answer;
}

static gboolean decode(lp_answers *answers, GBytes *kept)
{
    lp_cursor in = {0};
    in.at = g_bytes_get_data(kept, &in.left);
    uint64_t checksum = lp_cursor_uint(&in, sizeof checksum);
    if (in.failed || checksum != lp_answers_checksum(0, in.at, in.left) ||
        !g_str_equal(lp_cursor_string(&in), answers->stamp))
        return FALSE;

    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(texts, NULL);
    for (uint64_t left = lp_cursor_uleb(&in); left > 0 && !in.failed; left--)
        g_ptr_array_add(texts, g_string_chunk_insert_const(answers->texts, lp_cursor_string(&in)));

    while (in.left)
        take(answers, read_answer(&in, texts));
    return !in.failed;
}

lp_answers *lp_answers_new(const char *stamp, GBytes *kept)
{
    lp_answers *answers = g_new(lp_answers, 1);
    *answers = (lp_answers){.stamp = g_strdup(stamp),
                            .texts = g_string_chunk_new(16 << 10),
                            .set = g_hash_table_new(hash_question, same_question),
                            .all = g_ptr_array_new_with_free_func(g_free)};

    if (kept && !decode(answers, kept)) {
        g_hash_table_remove_all(answers->set);
        g_ptr_array_set_size(answers->all, 0);
    }
    return answers;
}

void lp_answers_free(lp_answers *answers)
{
    g_hash_table_unref(answers->set);
    g_ptr_array_unref(answers->all);
    g_string_chunk_free(answers->texts);
    g_free(answers->stamp);
    g_free(answers);
}

static void put_number(GString *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

static void put_text(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

typedef struct {
    GString *texts, *answers;
    GHashTable *numbers; /* of the texts, by their addresses */
} encoder;

static unsigned number_of(const encoder *e, const char *text)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(e->numbers, text));
    if (number || !text)
        return number;

    number = g_hash_table_size(e->numbers) + 1;
    g_hash_table_insert(e->numbers, (void *)text, GUINT_TO_POINTER(number));
    put_text(e->texts, text);
    return number;
}

static void put_answer(const encoder *e, lp_dwarf_answer *answer)
{
    put_number(e->answers, answer->question.asks);
    put_number(e->answers, answer->question.address);
    put_number(e->answers, answer->question.number);
    put_number(e->answers, answer->verdict);
    put_number(e->answers, answer->place.line);
    put_number(e->answers, answer->place.function_line);
    put_number(e->answers, answer->place.is_inlined != 0);

    answer_texts texts = texts_of(answer);
    for (size_t i = 0; i < TEXTS; i++)
        put_number(e->answers, number_of(e, *texts.of[i]));
}

GBytes *lp_answers_encode(const lp_answers *answers)
{
    g_autoptr(GString) texts = g_string_new(NULL), all = g_string_new(NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < answers->all->len; i++)
        put_answer(&(encoder){texts, all, numbers}, answers->all->pdata[i]);

    GString *out = g_string_new(NULL);
    put_text(out, answers->stamp);
    put_number(out, g_hash_table_size(numbers));
    g_string_append_len(out, texts->str, (gssize)texts->len);
    g_string_append_len(out, all->str, (gssize)all->len);

    uint64_t checksum = GUINT64_TO_LE(lp_answers_checksum(0, (const uint8_t *)out->str, out->len));
    g_string_prepend_len(out, (const char *)&checksum, sizeof checksum);
    return g_string_free_to_bytes(out);
}
