// Six quads, with a long pause after each, so that a picture takes several video frames to draw.
#include "console.h"

static const Vector QUAD[] = {{0, 0, 0}, {30, 0, 0}, {0, 30, 0}, {30, 30, 0}};

static void frame(Pad pad, int top) {
    draw_to(0, top, WIDTH, HEIGHT, 0);
    for (int n = 0; n < 6; n++) {
        u32 corners[4];
        set_transform(&IDENTITY, 40 * n - 120, 0, 300);
        project_quad(corners, QUAD);
        flat_quad(RGB(255, 255, 255), corners);
        pause(12000);
    }
}
