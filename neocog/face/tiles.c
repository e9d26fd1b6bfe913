/* Tiles overlap, so that a small face lies whole in one of them. Larger faces, which they may cut,
 * are the small ones of the next level: the same picture at a fraction of the scale. Each tile is
 * cut from the picture itself, so no level is ever held whole. */
#include "neocog/face/tiles.h"

#include <math.h>

/* A detector finds a face that has lost a quarter of its width, so the overlap, in least faces,
 * need be only half the ratio between levels. */
enum { LEVEL_RATIO = 4, OVERLAP = 2 };
/* A level that is one tile cuts no face, so the next need find only those too large for it. */
enum { WHOLE_LEVEL_RATIO = 6 };

/* How much larger than asked a level may be made, where its tiles have room to spare. */
static const double MOST_ENLARGEMENT = 1.2;
/* And how much smaller, to fit one tile. */
static const double MOST_SQUEEZE = 1.02;

int ncg_largest_tile(const ncg_method *method)
{
    const ncg_size *size = method->tiles;
    while (size[1].width > 0) {
        size++;
    }
    return size->width * size->height;
}

/* Along one side of a level. */
static int count_tiles(const ncg_method *method, double length, int side, double overlap)
{
    return length <= side * (method->pads_tiles ? MOST_SQUEEZE : 1)
               ? 1
               : (int)ceil((length - overlap) / (side - overlap));
}

/* That with which the tiles have the fewest pixels in all. More than one bring another level. */
static ncg_size choose_size(const ncg_method *method, double width, double height, double overlap)
{
    ncg_size best = method->tiles[0];
    double least = INFINITY;
    for (const ncg_size *size = method->tiles; size->width > 0; size++) {
        double count = (double)count_tiles(method, width, size->width, overlap) *
                       count_tiles(method, height, size->height, overlap);
        double pixels = (count > 1 ? count + 0.5 : 1) * size->width * size->height;
        if (pixels <= least) {
            least = pixels;
            best = *size;
        }
    }
    return best;
}

/* Tile `index` of `count` that are spread evenly over `length` pixels of the picture. */
static int tile_start(int length, int tile_length, int index, int count)
{
    return count > 1 ? (int)((int64_t)(length - tile_length) * index / (count - 1)) : 0;
}

static neocog_status sweep_tile(ncg_detector *detector, const ncg_picture *picture, neocog_box box,
                                ncg_size size, ncg_tiling tiling, ncg_error *error)
{
    /* EXIF's names for the turns that set such a picture upright. */
    static const int orientations[] = {1, 8, 3, 6};
    int width = (int)fmax(fmin(round(box.width * tiling.scale), size.width), 1);
    int height = (int)fmax(fmin(round(box.height * tiling.scale), size.height), 1);
    ncg_view tile =
        ncg_view_of_box(picture, box, (ncg_size){width, height}, orientations[tiling.turn]);
    ncg_region region = {box.x + box.width / 2.0, box.y + box.height / 2.0,
                         tiling.turn % 2 ? box.height : box.width,
                         .angle = remainder(tiling.turn * M_PI / 2, 2 * M_PI)};
    return ncg_sweep_view(detector, &tile, region, tiling.attempt, error);
}

/* `*whole` tells whether one tile held it all. */
static neocog_status sweep_level(ncg_detector *detector, const ncg_picture *picture,
                                 ncg_tiling tiling, bool *whole, ncg_error *error)
{
    double overlap = OVERLAP * detector->least_face;
    double width = picture->width * tiling.scale;
    double height = picture->height * tiling.scale;
    ncg_size size = choose_size(detector->method, width, height, overlap);
    int columns = count_tiles(detector->method, width, size.width, overlap);
    int rows = count_tiles(detector->method, height, size.height, overlap);
    /* No longer than they need be: a method that takes any size then saves the rest. */
    neocog_box box = {
        .width = (int)fmin(ceil((width + (columns - 1) * overlap) / columns / tiling.scale),
                           picture->width),
        .height = (int)fmin(ceil((height + (rows - 1) * overlap) / rows / tiling.scale),
                            picture->height)};
    if (detector->method->pads_tiles) {
        tiling.scale = fmin(tiling.scale * MOST_ENLARGEMENT,
                            fmin((double)size.width / box.width, (double)size.height / box.height));
    }
    *whole = columns == 1 && rows == 1;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            box.x = tile_start(picture->width, box.width, column, columns);
            box.y = tile_start(picture->height, box.height, row, rows);
            NCG_TRY(sweep_tile(detector, picture, box, size, tiling, error));
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_sweep_tiles(ncg_detector *detector, const ncg_picture *picture, ncg_tiling tiling,
                              ncg_error *error)
{
    int most_face = detector->method->most_face;
    for (;;) {
        bool whole;
        NCG_TRY(sweep_level(detector, picture, tiling, &whole, error));
        double widest = tiling.scale * NCG_MIN(picture->width, picture->height);
        if (widest <=
                (whole ? (most_face ? most_face : INFINITY) : LEVEL_RATIO * detector->least_face) ||
            tiling.attempt == NCG_TILTED_SWEEP) {
            return NEOCOG_OK;
        }
        tiling.scale /= whole ? WHOLE_LEVEL_RATIO : LEVEL_RATIO;
    }
}
