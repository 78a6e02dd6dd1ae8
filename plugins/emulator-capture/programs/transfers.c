// Keeps the GPU, DMA and the pad at work and never waits for the vertical blank, so that a save
// state catches them in the middle of something. Each round checks its own results, and writes
// '.' or '!' to the debugging terminal.
#include "console.h"

#define TERMINAL REGISTER(u8, 0xbf802080)
#define SCRATCHPAD REGISTER(u32, 0x1f800100)

enum { LEFT_EDGE = 640, SIDE = 64, WORDS = SIDE * SIDE / 2, SHAPES = 24, SLOTS = 2048, SHIFT = 8 };

static u32 sent[WORDS], received[WORDS], table[SLOTS], list[SHAPES * 32];

static void wait_for_gpu(int bit) {
    while (!(GP1 & 1 << bit)) {}
}

static void transfer_picture(int sending, u32 *words) {
    wait_for_gpu(26);
    GP1 = sending ? 0x04000002 : 0x04000003;
    GP0 = sending ? 0xa0000000 : 0xc0000000, GP0 = PAIR(LEFT_EDGE, 0), GP0 = PAIR(SIDE, SIDE);
    wait_for_gpu(sending ? 28 : 27);
    dma(2, words, PAIR(16, WORDS / 16), 0x01000200 | sending);
}

static u32 *start_packet(u32 *at, int words) {
    *at = words << 24 | (u32)(at + 1 + words) & 0xffffff;
    return at + 1;
}

// Quads and polylines, then four white pixels at the start of the picture. Many of the parameters
// would start a long command, so a word that is lost or repeated spoils those pixels.
static void draw_list(void) {
    u32 *word = list;
    for (int shape = 0; shape < SHAPES; shape++) {
        word = start_packet(word, 12);
        for (int corner = 0; corner < 4; corner++) {
            *word++ = corner == 0 ? 0x3c808080 : 0xa0808080;
            *word++ = PAIR(corner % 2 * 24, corner / 2 * 24);
            *word++ = corner == 1 ? PAIR(0, 0x10a) : 0xa0000000;
        }
        word = start_packet(word, 11);
        for (int point = 0; point < 5; point++) {
            *word++ = point == 0 ? 0x58ffffff : 0xa0ffffff;
            *word++ = PAIR(point % 2 * 300, point);
        }
        *word++ = 0x55555555;
    }
    *word++ = 0x03ffffff, *word++ = 0x60ffffff;
    *word++ = PAIR(LEFT_EDGE - SHIFT, 0), *word++ = PAIR(4, 1);
    wait_for_gpu(26);
    dma(2, list, 0, 0x01000401);
}

static int clears_table(void) {
    for (int slot = 0; slot < SLOTS; slot += 64) table[slot] = 0;
    clear_table(table, SLOTS);
    int good = table[0] == 0xffffff;
    for (int slot = 64; slot < SLOTS; slot += 64)
        good &= table[slot] == ((u32)&table[slot - 1] & 0xffffff);
    return good;
}

static int round_is_good(u32 round) {
    GTE_SET(13, round);
    GTE_CONTROL(6, round);
    SCRATCHPAD = round;
    for (int n = 0; n < WORDS; n += 8) sent[n] = (round + n) * 0x10001 & 0x7fff7fff;

    transfer_picture(1, sent);
    draw_list();
    transfer_picture(0, received);
    read_pad();

    u32 control;
    __asm__ volatile("cfc2 %0, $6; nop" : "=r"(control));
    int good = clears_table() && received[1] == 0x7fff7fff;
    for (int n = 8; n < WORDS; n += 8) good &= received[n] == sent[n];
    return good && GTE_GET(13) == round && control == round && SCRATCHPAD == round;
}

static void frame(Pad pad, int top) {
    draw_to(0, 0, 1008, 511, 0);
    gpu(0xe1000400), gpu(0xe5000000 | SHIFT);
    for (u32 round = 0;; round++) TERMINAL = round_is_good(round) ? '.' : '!';
}
