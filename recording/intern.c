#include "recording/intern.h"

#include <glib.h>

const char *lp_intern_text(const char *text)
{
    static GMutex lock;
    static GStringChunk *texts;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    texts = texts ? texts : g_string_chunk_new(64 << 10);
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}
