/* Keeps the GPU and its DMA channel at work without ever waiting for the vertical blank, so that
 * an emulator's save state catches them in the middle of something. Each round checks its own
 * results and writes '.' or '!' to the debugging terminal.
 *
 * It calls no kernel function and clears all other memory, so its states hold only itself. */

typedef unsigned int u32;

#define REGISTER(address) (*(volatile u32 *)(address))
#define GP0 REGISTER(0x1f801810)
#define GP1 REGISTER(0x1f801814)
#define DMA(channel, index) REGISTER(0x1f801080 + 16 * (channel) + 4 * (index))
#define TERMINAL (*(volatile char *)0x1f802080)
#define SCRATCHPAD REGISTER(0x1f800100)
#define XY(x, y) ((u32)(y) << 16 | (x))

enum { WIDTH = 64, HEIGHT = 64, WORDS = WIDTH * HEIGHT / 2, SHAPES = 24, SLOTS = 2048 };

/* Past the end of the program, which is why it needs no data section. */
static volatile struct {
    u32 sent[WORDS], received[WORDS], table[SLOTS], list[SHAPES * 32];
} *const memory = (void *)0x80020000;

static void transfer(u32 channel, volatile void *address, u32 blocks, u32 control) {
    DMA(channel, 0) = (u32)address;
    DMA(channel, 1) = blocks;
    DMA(channel, 2) = control;
    while (DMA(channel, 2) & 1 << 24) {}
}

static void wait_for_gpu(u32 bit) {
    while (!(GP1 & 1 << bit)) {}
}

static void transfer_picture(u32 command, u32 direction, volatile u32 *words, u32 control) {
    wait_for_gpu(26);
    GP1 = 0x04000000 | direction;
    GP0 = command;
    GP0 = XY(640, 0);
    GP0 = XY(WIDTH, HEIGHT);
    wait_for_gpu(direction == 2 ? 28 : 27);
    transfer(2, words, XY(16, WORDS / 16), control);
}

/* Quads and polylines, then a white line of four pixels at the start of the picture. A word that
 * is lost or repeated anywhere in the list spoils that line. */
static void draw_list(void) {
    volatile u32 *word = memory->list;
#define PACKET(size) (*word = (size) << 24 | (u32)(word + 1 + (size)) & 0xffffff, word++)
    for (u32 shape = 0; shape < SHAPES; shape++) {
        PACKET(12);
        for (u32 corner = 0; corner < 4; corner++) {
            /* Each of these words would start a long command, if it were taken for one. */
            *word++ = 0x3c808080;
            *word++ = XY(corner % 2 * 24, corner / 2 * 24);
            *word++ = corner == 1 ? XY(0, 0x10a) : 0xa0000000;
        }
        PACKET(11);
        for (u32 point = 0; point < 5; point++) {
            *word++ = point == 0 ? 0x58ffffff : 0xa0ffffff;
            *word++ = XY(point % 2 * 300, point);
        }
        *word++ = 0x55555555;
    }
    *word++ = 0x03ffffff;
    *word++ = 0x60ffffff;
    *word++ = XY(640 - 8, 0);
    *word++ = XY(4, 1);
    wait_for_gpu(26);
    transfer(2, memory->list, 0, 0x01000401);
}

/* The ordering table must run back to its start, whatever was in it. */
static int clears_table(void) {
    for (u32 slot = 0; slot < SLOTS; slot += 64) memory->table[slot] = 0;
    transfer(6, &memory->table[SLOTS - 1], SLOTS, 0x11000002);
    int good = memory->table[0] == 0xffffff;
    for (u32 slot = 64; slot < SLOTS; slot += 64)
        good &= memory->table[slot] == ((u32)&memory->table[slot - 1] & 0xffffff);
    return good;
}

static int round_is_good(u32 round) {
    u32 kept;
    __asm__ volatile("mtc2 %0, $13; ctc2 %0, $6" : : "r"(round));
    SCRATCHPAD = round;
    for (u32 i = 0; i < WORDS; i += 8) memory->sent[i] = (round + i) * 0x10001 & 0x7fff7fff;

    transfer_picture(0xa0000000, 2, memory->sent, 0x01000201);
    draw_list();
    transfer_picture(0xc0000000, 3, memory->received, 0x01000200);

    int good = clears_table() & (memory->received[1] == 0x7fff7fff) & (SCRATCHPAD == round);
    for (u32 i = 8; i < WORDS; i += 8) good &= memory->received[i] == memory->sent[i];
    __asm__ volatile("mfc2 %0, $13; nop" : "=r"(kept));
    good &= kept == round;
    __asm__ volatile("cfc2 %0, $6; nop" : "=r"(kept));
    return good & (kept == round);
}

void run(void) {
    extern u32 end[];
    for (volatile u32 *word = (u32 *)0x80000000; (u32)word < 0x801fff00; word++)
        if ((u32)word < 0x80010000 || word >= end) *word = 0;
    REGISTER(0x1f8010f0) = 0x08000800;
    GP1 = 0;
    GP0 = 0xe1000400;
    GP0 = 0xe407ffff;
    GP0 = 0xe5000008;
    for (u32 y = 0; y < 512; y += 256) {
        wait_for_gpu(26);
        GP0 = 0x60000000;
        GP0 = XY(-8 & 0xffff, y);
        GP0 = XY(1023, 256);
    }
    for (u32 round = 0;; round++) {
        int good = round_is_good(round);
        TERMINAL = good ? '.' : '!';
        REGISTER(0x80000000 + 4 * good)++;
    }
}

/* Interrupts off, the GTE on, and a stack in the last 256 bytes of memory. */
__asm__(".section .text.start; .globl start; start: lui $t0, 0x4000; mtc0 $t0, $12;"
        "li $sp, 0x801fffe0; j run");
