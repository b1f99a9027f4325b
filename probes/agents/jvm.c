/* lastprof's agent for the JVM: writes a perf map of compiled methods, and tells of pauses. */
#include "probes/agents/messages.h"
#include "probes/agents/perf_map.h"
#include "probes/board.h"

#include <inttypes.h>
#include <jvmti.h>
#include <jvmticmlr.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_loaded;
static FILE *map;
static uint64_t pause_began_ns;

static void JNICALL begin_pause(jvmtiEnv *jvmti __attribute__((unused)))
{
    pause_began_ns = lp_probe_now_ns();
}

static void JNICALL end_pause(jvmtiEnv *jvmti __attribute__((unused)))
{
    uint64_t now_ns = lp_probe_now_ns();
    lp_agent_tell_pauses(&(lp_pauses){syscall(SYS_gettid), now_ns, 1, now_ns - pause_began_ns});
}

/* As "java.util.HashMap.get", from the class "Ljava/util/HashMap;". */
static void put_method(jvmtiEnv *jvmti, jmethodID method)
{
    jclass owner = NULL;
    char *name = NULL, *signature = NULL;
    (*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL);
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner) == JVMTI_ERROR_NONE)
        (*jvmti)->GetClassSignature(jvmti, owner, &signature, NULL);
    for (const char *at = signature ? signature + 1 : ""; *at; at++)
        fputc(*at == '/' || *at == ';' ? '.' : *at, map);
    fputs(name ? name : "[unknown]", map);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
}

/* The innermost method first, as symbols/base/jit_name.c reads them. */
static void put_code(jvmtiEnv *jvmti, const char *start, const char *end, const jmethodID *methods,
                     int count)
{
    if (start >= end)
        return;
    fprintf(map, "%" PRIxPTR " %tx ", (uintptr_t)start, end - start);
    for (int i = 0; i < count; i++) {
        fputs(i ? " <- " : "", map);
        put_method(jvmti, methods[i]);
    }
    fputc('\n', map);
}

static bool has_same_methods(const PCStackInfo *a, const PCStackInfo *b)
{
    return a->numstackframes == b->numstackframes &&
           memcmp(a->methods, b->methods, a->numstackframes * sizeof(jmethodID)) == 0;
}

/* Each of the compiler's records describes the code that ends at its address. */
static void JNICALL load_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *address,
                                jint location_count __attribute__((unused)),
                                const jvmtiAddrLocationMap *locations __attribute__((unused)),
                                const void *compiled)
{
    const jvmtiCompiledMethodLoadRecordHeader *header = compiled;
    while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
        header = header->next;
    const jvmtiCompiledMethodLoadInlineRecord *inlined = (const void *)header;
    const char *start = address;
    flockfile(map);
    for (int i = 0; inlined && i < inlined->numpcs; i++) {
        const PCStackInfo *at = &inlined->pcinfo[i];
        if ((const char *)at->pc <= start || at->numstackframes < 1 ||
            (i + 1 < inlined->numpcs && has_same_methods(at, at + 1)))
            continue;
        put_code(jvmti, start, at->pc, at->methods, at->numstackframes);
        start = at->pc;
    }
    put_code(jvmti, start, (const char *)address + size, &method, 1);
    fflush(map);
    funlockfile(map);
}

static void JNICALL load_stub(jvmtiEnv *jvmti __attribute__((unused)), const char *name,
                              const void *address, jint size)
{
    fprintf(map, "%" PRIxPTR " %x %s\n", (uintptr_t)address, size, name);
    fflush(map);
}

/* Anything but JNI_OK would end the JVM. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options __attribute__((unused)),
                                    void *reserved __attribute__((unused)))
{
    if (is_loaded)
        return JNI_OK;
    is_loaded = true;
    jvmtiEnv *jvmti = NULL;
    jvmtiCapabilities wanted = {.can_generate_compiled_method_load_events = 1,
                                .can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = begin_pause,
                                     .GarbageCollectionFinish = end_pause,
                                     .CompiledMethodLoad = load_method,
                                     .DynamicCodeGenerated = load_stub};
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK ||
        (*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE ||
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
        !lp_agent_say("hello"))
        return JNI_OK;
    const jvmtiEvent events[] = {
        JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
        JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    /* Appending leaves no hole if the JVM writes the file anew, for -XX:+DumpPerfMapAtExit. */
    int fd = lp_agent_create_map("Java");
    map = fd >= 0 ? fdopen(fd, "a") : NULL;
    for (int i = 0; i < (map ? 4 : 2); i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return JNI_OK;
}
