// Draws a red quad on blue off the screen, and shows that picture on another quad. A green quad
// would cover the red one, but it faces away and is culled. The picture is wiped before the frame ends.
#include "console.h"

enum { PAGE = 10, SIXTEEN_BITS = 2 << 7 };

static const Vector RED[] = {{-8, -8, 256}, {8, -8, 256}, {-8, 8, 256}, {8, 8, 256}};
static const Vector GREEN[] = {{8, -8, 200}, {-8, -8, 200}, {8, 8, 200}, {-8, 8, 200}};
static const Vector SCREEN[] = {{-90, -90, 400}, {90, -90, 500}, {-90, 90, 400}, {90, 90, 500}};

static void culled_quad(u32 color, const Vector *vertices) {
    u32 corners[4] = {project(vertices[0]), project(vertices[1]), project(vertices[2]), 0};
    if (winding() <= 0) return;
    corners[3] = project(vertices[3]);
    flat_quad(color, corners);
}

static void frame(Pad pad, int top) {
    u32 corners[4];
    draw_to(64 * PAGE, 0, 32, 32, RGB(0, 0, 255));
    set_transform(&IDENTITY, 0, 0, 0);
    culled_quad(RGB(255, 0, 0), RED);
    culled_quad(RGB(0, 255, 0), GREEN);

    draw_to(0, top, WIDTH, HEIGHT, 0);
    project_quad(corners, SCREEN);
    textured_quad(0x2d000000, corners, PAGE | SIXTEEN_BITS, 0, 31);
    gpu(0x02000000), gpu(PAIR(64 * PAGE, 0)), gpu(PAIR(32, 32));
}
