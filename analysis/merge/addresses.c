#include "analysis/merge/addresses.h"

#include "analysis/base/sample_set.h"
#include "recording/codec.h"

struct lp_addresses {
    GHashTable *by_identity; /* -> its record in `modules` */
    lp_records *modules;
    lp_distinct *sites; /* of lp_sample, with only a module and an offset */
};

lp_addresses *lp_addresses_new(void)
{
    lp_addresses *addresses = g_new(lp_addresses, 1);
    *addresses = (lp_addresses){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                lp_records_new(), lp_distinct_new(sizeof(lp_sample))};
    return addresses;
}

void lp_addresses_free(lp_addresses *addresses)
{
    g_hash_table_unref(addresses->by_identity);
    lp_records_free(addresses->modules);
    lp_distinct_free(addresses->sites);
    g_free(addresses);
}

static const lp_module_record *own_record(lp_addresses *addresses, lp_module_record module)
{
    g_autofree char *identity = lp_module_identity(&module);
    const lp_module_record *own = g_hash_table_lookup(addresses->by_identity, identity);
    if (own)
        return own;
    module.id = g_hash_table_size(addresses->by_identity);
    own = lp_records_put(addresses->modules, LP_MODULE, &module);
    g_hash_table_insert(addresses->by_identity, g_steal_pointer(&identity), (void *)own);
    return own;
}

void lp_addresses_add(lp_addresses *addresses, const lp_records *records, const lp_sample *samples,
                      size_t count)
{
    const lp_module_record *own = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || samples[i].module != samples[i - 1].module) {
            const lp_module_record *module =
                lp_records_find(records, LP_MODULE, &samples[i].module);
            own = module && module->path ? own_record(addresses, *module) : NULL;
        }
        if (own)
            lp_distinct_add(addresses->sites,
                            &(lp_sample){.module = own->id, .offset = samples[i].offset});
    }
}

GBytes *lp_addresses_encode(const lp_addresses *addresses)
{
    GByteArray *bytes = g_byte_array_new();
    const GPtrArray *modules = lp_records_all(addresses->modules, LP_MODULE);
    for (unsigned i = 0; i < modules->len; i++)
        lp_encode_record(bytes, LP_MODULE, modules->pdata[i]);
    lp_encode_samples(bytes, lp_distinct_at(addresses->sites, 0),
                      lp_distinct_count(addresses->sites));
    return g_byte_array_free_to_bytes(bytes);
}

void lp_addresses_add_encoded(lp_addresses *addresses, GBytes *bytes)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size == 0)
        return;
    g_autoptr(lp_records) modules = lp_records_new();
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    lp_cursor all = {.at = data, .left = size}, body;
    for (uint64_t kind; lp_decode_next(&all, &kind, &body);) {
        lp_field fields[LP_RECORD_MAX_FIELDS];
        if (kind == LP_MODULE && lp_decode_record(body, lp_record_layout_of(kind), fields))
            lp_records_put(modules, kind, fields);
        if (kind == LP_SAMPLES && lp_decode_samples(body, samples))
            lp_addresses_add(addresses, modules, (const lp_sample *)samples->data, samples->len);
    }
}

void lp_addresses_look_up(const lp_addresses *addresses, lp_codes *codes)
{
    for (unsigned i = 0; i < lp_distinct_count(addresses->sites); i++) {
        const lp_sample *site = lp_distinct_at(addresses->sites, i);
        const lp_module_record *module =
            lp_records_find(addresses->modules, LP_MODULE, &site->module);
        lp_code_place(lp_codes_get(codes, module), site->offset);
    }
}
