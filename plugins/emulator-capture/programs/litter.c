// Three faces and a line in space, among 2D things that land on their pixels.
#include "console.h"

// It fills a screen-aligned rectangle, though it leans away.
static const Vector WALL[] = {{-40, -40, 256}, {80, -80, 512}, {-40, 40, 256}, {80, 80, 512}};
static const u32 SPRITE[] = {PAIR(120, 80), PAIR(200, 80), PAIR(120, 160), PAIR(200, 160)};
static const Vector KITE[] = {{0, -100, 256}, {20, -80, 256}, {-20, -80, 256}, {0, -50, 256}};

static void frame(Pad pad, int top) {
    u32 corners[4];
    draw_to(0, top, WIDTH, HEIGHT, RGB(0, 0, 64));
    set_transform(&IDENTITY, 0, 0, 0);
    project_quad(corners, WALL);
    flat_quad(RGB(255, 0, 0), corners);
    gpu(0x40000000 | RGB(255, 255, 255)), gpu(corners[0]), gpu(corners[3]);

    // Corners that are taken apart, stored in halves beside each other's and put together again.
    project_quad(corners, KITE);
    volatile short x[4], y[4];
    for (int n = 0; n < 4; n++) x[n] = corners[n], y[n] = corners[n] >> 16;
    for (int n = 0; n < 4; n++) corners[n] = PAIR(x[n], y[n]);
    flat_quad(RGB(0, 255, 0), corners);

    // Corners that the CPU moves.
    set_transform(&IDENTITY, 0, 150, 0);
    project_quad(corners, KITE);
    for (int n = 0; n < 4; n++) corners[n] += 100;
    flat_quad(RGB(0, 0, 255), corners);

    // The litter: a sprite made of a quad, a triangle, a real sprite and a billboard.
    flat_quad(0x02000000 | RGB(0, 128, 0), SPRITE);
    gpu(0x20000000 | RGB(255, 255, 0)), gpu(PAIR(160, 20)), gpu(SPRITE[1]), gpu(SPRITE[0]);
    gpu(0x78000000 | RGB(0, 255, 255)), gpu(SPRITE[3]);
    u32 centre = project((Vector){-100, -150, 256});
    u32 billboard[] = {centre, centre + PAIR(16, 0), centre + PAIR(0, 16), centre + PAIR(16, 16)};
    flat_quad(RGB(255, 0, 255), billboard);
}
