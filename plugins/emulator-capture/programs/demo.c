// Parses a version 0 meshbin and a TIM, and draws the model through the GTE.
//
// The left stick, or triangle, cross, square and circle, move the camera. The right stick or the
// arrows turn it, and L1 and R1 raise and lower it.
#include "console.h"

#define EMBED(name, path)                                                         \
    __asm__(".pushsection .rodata; .balign 4; " #name ": .incbin \"" path "\"; .popsection"); \
    extern const u8 name[]

EMBED(MESH, "built/cottage.meshbin");
EMBED(TIM, "built/cottage.tim");

enum { DEPTHS = 1024, MOST_FACES = 1024, NEAR = FOCAL_LENGTH / 2 };

// Nothing in a meshbin is aligned beyond two bytes.
typedef struct {
    int faces;
    const short (*positions)[6], (*corners)[4], (*uvs)[2], (*uv_corners)[4];
} Mesh;

typedef struct {
    u32 page, palette;
    int u, v, width, height;
} Texture;

static const void *take(const u8 **cursor, int count, int size) {
    *cursor += count * size;
    return *cursor - count * size;
}

static int take_count(const u8 **cursor) {
    return *(const u16 *)take(cursor, 1, 4);
}

static Mesh parse_mesh(const u8 *at) {
    Mesh mesh;
    int vertices = take_count(&at), records = take_count(&at);
    mesh.faces = take_count(&at);
    mesh.positions = take(&at, vertices, 12);
    take(&at, vertices, 6); // Colours.
    mesh.corners = take(&at, records, 8);
    take(&at, take_count(&at), 6); // Normals, and their indices.
    take(&at, records, 8);
    mesh.uvs = take(&at, take_count(&at), 4);
    mesh.uv_corners = take(&at, records, 8);
    return mesh;
}

// Returns the block's x, y, width and height.
static const u16 *upload_block(const u8 **at) {
    const u16 *place = (const u16 *)take(at, 1, *(const u32 *)*at) + 2;
    upload(place[0], place[1], place[2], place[3], (const u32 *)(place + 4));
    return place;
}

// Takes a TIM with a palette.
static Texture load_texture(const u8 *at) {
    int depth = ((const u32 *)take(&at, 2, 4))[1] & 3;
    const u16 *palette = upload_block(&at), *pixels = upload_block(&at);
    return (Texture){
        .page = pixels[0] / 64 | pixels[1] / 256 << 4 | depth << 7,
        .palette = palette[0] / 16 | palette[1] << 6,
        .u = pixels[0] % 64 * (4 >> depth),
        .v = pixels[1] % 256,
        .width = pixels[2] * (4 >> depth),
        .height = pixels[3],
    };
}

// A meshbin's UVs run from 0 to the texture's size, and V runs upwards.
static u32 texel(const Texture *texture, const short *uv) {
    int u = uv[0] < texture->width ? uv[0] : texture->width - 1;
    int v = texture->height - (uv[1] > 0 ? uv[1] : 1);
    return (texture->u + u) | (texture->v + v) << 8;
}

static struct {
    int x, y, z, pitch, yaw;
} camera = {-330, -330, -520, 220, -370};

static int axis(int stick, int buttons, int less, int more) {
    enum { DEAD_ZONE = 16 };
    if (stick < -DEAD_ZONE || stick > DEAD_ZONE) return stick / 16;
    return (buttons & more ? 8 : 0) - (buttons & less ? 8 : 0);
}

static void aim_camera(Pad pad) {
    camera.yaw -= 2 * axis(pad.right_x, pad.buttons, LEFT, RIGHT);
    camera.pitch += 2 * axis(pad.right_y, pad.buttons, UP, DOWN);
    int right = axis(pad.left_x, pad.buttons, SQUARE, CIRCLE);
    int ahead = -axis(pad.left_y, pad.buttons, TRIANGLE, CROSS);
    int sin = sine(camera.yaw), cos = sine(camera.yaw + 1024);
    camera.x += (right * cos - ahead * sin) / ONE;
    camera.z += (right * sin + ahead * cos) / ONE;
    camera.y += axis(0, pad.buttons, L1, R1);

    Matrix view = rotation(camera.pitch, camera.yaw);
    int offset[3];
    for (int n = 0; n < 3; n++) {
        const short *row = view.m[n];
        offset[n] = -(row[0] * camera.x + row[1] * camera.y + row[2] * camera.z) / ONE;
    }
    set_transform(&view, offset[0], offset[1], offset[2]);
}

static void frame(Pad pad, int top) {
    static u32 table[DEPTHS], packets[MOST_FACES][10];
    static Mesh mesh;
    static Texture texture;
    if (!mesh.faces) mesh = parse_mesh(MESH), texture = load_texture(TIM);

    aim_camera(pad);
    draw_to(0, top, WIDTH, HEIGHT, RGB(96, 160, 224));
    clear_table(table, DEPTHS);
    for (int face = 0; face < mesh.faces && face < MOST_FACES; face++) {
        u32 *packet = packets[face];
        int corner;
        for (corner = 0; corner < 4; corner++) {
            if (corner == 3 && winding() <= 0) break;
            const short *position = mesh.positions[mesh.corners[face][corner]];
            const short *uv = mesh.uvs[mesh.uv_corners[face][corner]];
            packet[2 + 2 * corner] = project((Vector){position[0], position[2], position[4], 0});
            if (GTE_GET(19) < NEAR) break;
            packet[3 + 2 * corner] = texel(&texture, uv);
        }
        if (corner < 4 || depth() >= DEPTHS) continue;
        packet[1] = 0x2c000000 | RGB(128, 128, 128);
        packet[3] |= texture.palette << 16;
        packet[5] |= texture.page << 16;
        insert(&table[depth()], packet, 9);
    }
    draw_table(table, DEPTHS);
}
