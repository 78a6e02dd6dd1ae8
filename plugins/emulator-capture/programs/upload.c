// Four quads whose textures follow each other through one place in VRAM, within a frame.
#include "console.h"

enum { PAGE = 10, PALETTE = 500 << 6, EIGHT_BITS = 1 << 7, SIXTEEN_BITS = 2 << 7, ADD = 1 << 5 };

static const Vector QUAD[] = {{0, 0, 0}, {60, 0, 0}, {0, 60, 0}, {60, 60, 0}};

static void fill(u32 word, int width) {
    u32 pixels[32];
    for (int n = 0; n < 32; n++) pixels[n] = word;
    upload(64 * PAGE, 0, width, 8, pixels);
}

static void quad(int place, u32 command, u32 page, int last) {
    u32 corners[4];
    set_transform(&IDENTITY, 70 * place - 140, 0, 300);
    project_quad(corners, QUAD);
    textured_quad(command, corners, page, PALETTE, last);
}

static void frame(Pad pad, int top) {
    static const u32 WARM[] = {PAIR(0, 0x001f), PAIR(0x03ff, 0)};
    static const u32 COLD[] = {PAIR(0, 0x7c00), PAIR(0x83e0, 0)};
    draw_to(0, top, WIDTH, HEIGHT, 0);

    upload(0, 500, 4, 1, WARM);
    fill(0x21212121, 2);
    quad(0, 0x2d000000, PAGE, 7);

    upload(0, 500, 4, 1, COLD);
    quad(1, 0x2e000000 | RGB(64, 128, 255), PAGE | ADD, 7);

    fill(0x02020101, 4);
    quad(2, 0x2d000000, PAGE | EIGHT_BITS, 7);

    // The window repeats eight texels twice each way.
    fill(PAIR(0x7fff, 0x4210), 8);
    gpu(0xe20003ff);
    quad(3, 0x2d000000, PAGE | SIXTEEN_BITS, 15);
    gpu(0xe2000000);
}
