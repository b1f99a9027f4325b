/* A merged file: many recorders' parts, one after the other, and an index of them. */
#pragma once

#include "recording/part.h"

/* The parts in some recorders' files and merged files, in their order. */
typedef struct lp_part_list lp_part_list;

lp_part_list *lp_part_list_new(char *const *paths, unsigned count);
void lp_part_list_free(lp_part_list *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_part_list, lp_part_list_free)

unsigned lp_part_list_count(const lp_part_list *list);

/* Any thread may call it. An error names the file. */
lp_part *lp_part_list_open(const lp_part_list *list, unsigned index, GError **error);

/* A part's chunks: all its records, then samples as they are added. */
typedef struct lp_packed_part lp_packed_part;

lp_packed_part *lp_packed_part_new(const lp_part *part);
void lp_packed_part_add(lp_packed_part *packed, const lp_sample *samples, size_t count);
void lp_packed_part_free(lp_packed_part *packed);

typedef struct lp_pack lp_pack;

lp_pack *lp_pack_create(const char *path, GError **error);
void lp_pack_add(lp_pack *pack, const lp_part *part, const lp_packed_part *packed);

/* In the place of a part that cannot be read, so that reports still name it. */
void lp_pack_add_problem(lp_pack *pack, const char *problem);

/* Frees it, once it is on the disk. Tells of any failure since it was created. */
gboolean lp_pack_finish(lp_pack *pack, GError **error);
