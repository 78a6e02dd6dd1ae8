/* Reads a width and that many grey pixels. Each macro makes it break the contract in one way. */

#include <stdlib.h>
#include <unistd.h>

#include "psxmill.h"

#ifndef NAME
#define NAME "fickle"
#endif
#ifndef ABI
#define ABI PSXMILL_ABI_VERSION
#endif
#ifndef FAULT
#define FAULT NONE
#endif

enum { NONE, COUNTS, USES_PID, SHARES, OVERREADS, CRASHES, HANGS, NULL_ARRAY, MUTE, CRASHES_ON_LOAD };
static const int fault = FAULT;

static bool read_grey(const psxmill_job *job, psxmill_bytes file) {
    static psxmill_rgba shared[255];
    static uint8_t calls;
    psxmill_rgba own[255], *pixels = fault == SHARES ? shared : own;
    if (file.len == 0)
        return fault == MUTE ? false : psxmill_fail(job, "the file is empty");
    if (file.len <= file.data[0] && fault != OVERREADS) {
        if (fault == CRASHES)
            abort();
        while (fault == HANGS)
            pause();
        return psxmill_fail(job, "the file is cut short");
    }
    uint8_t alpha = fault == COUNTS ? calls++ : 255;
    for (int i = 0; i < file.data[0]; i++)
        pixels[i] = (psxmill_rgba){ file.data[1 + i], file.data[1 + i], file.data[1 + i], alpha };
    if (fault == SHARES)
        usleep(2000);

    psxmill_image image = {
        .size = sizeof image,
        .layout = { .width = file.data[0], .height = 1, .bits = 16 },
        .rgba = { fault == NULL_ARRAY ? NULL : pixels, file.data[0] },
    };
    pid_t pid = getpid();
    psxmill_extra extra = { PSXMILL_TEXT("fickle.pid"), PSXMILL_OF_ASSET, 1, { (uint8_t *)&pid, sizeof pid } };
    image.extras.data = &extra;
    image.extras.len = fault == USES_PID;
    return psxmill_emit_image(job, &image);
}

const psxmill_plugin *psxmill_entry(void) {
    /* The descriptor is that of a later header, with a field that this host does not know. */
    static const struct {
        psxmill_plugin known;
        const char *later;
    } plugin = {
        .known = {
            .abi_version = ABI,
            .size = sizeof plugin,
            .name = PSXMILL_TEXT(NAME),
            .version = PSXMILL_TEXT("1.0"),
            .summary = PSXMILL_TEXT("Reads grey pixels"),
            .reads = PSXMILL_IMAGE,
            .read_extensions = PSXMILL_TEXT("grey"),
            .read = read_grey,
        },
        .later = "ignored",
    };
    if (fault == CRASHES_ON_LOAD)
        abort();
    return &plugin.known;
}
