/* What a set holds of each face, whether that is a crop or a face network's vector and portrait. */
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/face/faces.h"

/* One picture's vector differs by less than this from one back end to another. */
static const float SAME_COSINE = 0.999F;

neocog_picture ncg_faces_shape(const neocog_faces *faces)
{
    const ncg_face_network *network = faces->network;
    return network ? (neocog_picture){NULL, network->portrait, network->portrait,
                                      network->frame.channels}
                   : ncg_frame_shape(ncg_faces_are_whole(faces) ? &faces->cropping.frame
                                                                : &(ncg_frame){0});
}

size_t ncg_faces_picture_bytes(const neocog_faces *faces)
{
    return ncg_pixel_bytes(ncg_faces_shape(faces));
}

neocog_picture neocog_faces_picture(const neocog_faces *faces, size_t index)
{
    neocog_picture picture = ncg_faces_shape(faces);
    if (index < faces->count && ncg_faces_vary(faces)) {
        const size_t *ends = (const size_t *)faces->ends.data;
        size_t start = index > 0 ? ends[index - 1] : 0;
        picture.pixels = faces->pixels.data + start;
        picture.width = (int)((ends[index] - start) / (size_t)(picture.height * picture.channels));
    } else if (index < faces->count && picture.width > 0) {
        picture.pixels = faces->pixels.data + index * ncg_pixel_bytes(picture);
    }
    return picture;
}

neocog_crops neocog_faces_crops(const neocog_faces *faces)
{
    return faces->network || ncg_faces_are_whole(faces)
               ? (neocog_crops){0}
               : (neocog_crops){.pixels = faces->pixels.data, .count = faces->count};
}

neocog_vectors ncg_faces_vectors(const neocog_faces *faces)
{
    return (neocog_vectors){(const float *)faces->vectors.data, faces->network ? faces->count : 0,
                            (const float *)faces->qualities.data};
}

const float *neocog_faces_vector(const neocog_faces *faces, size_t index)
{
    neocog_vectors vectors = ncg_faces_vectors(faces);
    return index < vectors.count ? vectors.values + index * faces->network->features : NULL;
}

uint32_t ncg_faces_id(const neocog_faces *faces, size_t index)
{
    if (index >= faces->count) {
        return 0;
    }
    neocog_picture picture = neocog_faces_picture(faces, index);
    return faces->network ? ((const uint32_t *)faces->ids.data)[index]
                          : ncg_crc32(0, picture.pixels, ncg_pixel_bytes(picture));
}

bool ncg_faces_as_crop(const neocog_faces *faces, size_t index, uint8_t crop[NEOCOG_CROP_BYTES])
{
    neocog_picture picture = neocog_faces_picture(faces, index);
    if (!picture.pixels) {
        memset(crop, 0, NEOCOG_CROP_BYTES);
    } else if (!faces->network && !ncg_faces_are_whole(faces)) {
        memcpy(crop, picture.pixels, NEOCOG_CROP_BYTES);
    } else {
        return ncg_shrink_face(picture, NEOCOG_SIDE, 1, crop);
    }
    return true;
}

bool ncg_faces_same(const neocog_faces *faces, size_t index, const neocog_faces *other,
                    size_t other_index)
{
    if (!faces->network) {
        neocog_picture a = neocog_faces_picture(faces, index);
        neocog_picture b = neocog_faces_picture(other, other_index);
        return a.pixels && b.pixels && a.width == b.width &&
               memcmp(a.pixels, b.pixels, ncg_pixel_bytes(a)) == 0;
    }
    return ncg_faces_id(faces, index) == ncg_faces_id(other, other_index) &&
           ncg_dot(neocog_faces_vector(faces, index), neocog_faces_vector(other, other_index),
                   faces->network->features) > SAME_COSINE;
}

neocog_status neocog_faces_add(neocog_context *context, neocog_faces *faces, const uint8_t *crop,
                               const char *person, const char *source)
{
    if (!faces || !crop || !person) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_faces_add needs a set, a crop and a name");
    }
    if (faces->network || ncg_faces_are_whole(faces)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "this set is for the %s network, which takes no crops; use "
                        "neocog_faces_add_face()",
                        faces->network ? faces->network->name : "described");
    }
    return ncg_faces_add_sample(context, faces, &(ncg_sample){.pixels = crop}, person, source);
}

neocog_status ncg_faces_add_aligned(neocog_context *context, neocog_faces *faces,
                                    neocog_picture aligned, const float *vector, float quality,
                                    const char *person, const char *source)
{
    neocog_picture shape = ncg_faces_shape(faces);
    uint8_t *portrait = malloc(ncg_pixel_bytes(shape) + 1);
    ncg_sample sample = {portrait, vector, ncg_crc32(0, aligned.pixels, ncg_pixel_bytes(aligned)),
                         .quality = quality};
    bool shrunk = portrait && (shape.width == 0 ||
                               ncg_shrink_face(aligned, shape.width, shape.channels, portrait));
    neocog_status status = shrunk ? ncg_faces_add_sample(context, faces, &sample, person, source)
                                  : ncg_fail_memory(&context->error);
    free(portrait);
    return status;
}
