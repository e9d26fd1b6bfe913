#include "kernels/neocognitron/cpu/program.h"

ncg_cpu_step *ncg_program_add(ncg_program *program, ncg_step_function run, const void *setup,
                              int units)
{
    ncg_cpu_step *step = &program->steps[program->step_count++];
    *step = (ncg_cpu_step){.run = run, .setup = setup, .units = units, .stage = program->stage};
    return step;
}

void ncg_program_count(ncg_program *program, int layer, double operations)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    double cells = (double)program->needed[layer].count * program->needed[layer].count;
    double connections = shape->kind == NCG_LAYER_POOL
                             ? shape->window * shape->window
                             : (double)ncg_plan_connections(program->plan, shape);
    program->stage_saved[program->stage] += shape->planes * (2 * cells * connections - operations);
}

float *ncg_program_floats(ncg_program *program, size_t count)
{
    program->stage_bytes[program->stage] += count * sizeof(float);
    return NCG_TAKE(&program->arena, float, count);
}

ptrdiff_t ncg_program_reserve(ncg_program *program, size_t floats)
{
    ptrdiff_t offset = (ptrdiff_t)program->face_floats;
    program->face_floats += (floats + NCG_MAX_LANES - 1) / NCG_MAX_LANES * NCG_MAX_LANES;
    program->stage_bytes[program->stage] += floats * sizeof(float);
    return offset;
}

void ncg_program_spare(ncg_program *program, size_t floats)
{
    program->spare_floats = NCG_MAX(program->spare_floats, floats);
}

/* Holds the cells in `held`, and a vector more, into which a row's last load may run. */
static ncg_grid place(ncg_program *program, ncg_span span, ncg_span held, int pitch)
{
    ncg_grid grid = {.row_stride = held.count * pitch, .pitch = pitch, .span = span};
    size_t floats = (size_t)held.count * grid.row_stride + NCG_MAX_LANES;
    grid.origin = ncg_program_reserve(program, floats) - ncg_grid_at(&grid, held.first, held.first);
    return grid;
}

const ncg_held_layer *ncg_program_hold(ncg_program *program, int layer)
{
    const ncg_layer *shape = &program->plan->layers[layer];
    ncg_held_layer *held = &program->layers[layer];
    ncg_span span = program->needed[layer];
    ncg_span read = span;
    held->has_energy = layer < program->target && shape[1].kind == NCG_LAYER_INHIBITION;
    if (held->has_energy) {
        const ncg_layer *reader = &shape[1];
        ncg_span cells = program->needed[layer + 1];
        read.first = reader->start[cells.first];
        read.count = reader->start[cells.first + cells.count - 1] + reader->window - read.first;
        held->energy = place(program, span, read, 1);
    }
    bool single = shape->stage == 0 || shape->kind == NCG_LAYER_INHIBITION;
    int pitch = single ? 1 : ncg_round_up(shape->planes, program->isa->lanes);
    held->cells = place(program, span, read, pitch);
    return held;
}

void ncg_finish_row(const ncg_held_layer *layer, const ncg_workspace *work, int row)
{
    if (layer->has_energy) {
        ncg_span span = layer->cells.span;
        work->isa->energy(work->face + ncg_grid_at(&layer->cells, row, span.first), span.count,
                          layer->cells.pitch,
                          work->face + ncg_grid_at(&layer->energy, row, span.first));
    }
}

void ncg_program_result(const ncg_program *program, const float *face, float *cells)
{
    const ncg_layer *layer = &program->plan->layers[program->target];
    const ncg_grid *grid = &program->layers[program->target].cells;
    int area = layer->side * layer->side;
    for (int plane = 0; plane < layer->planes; plane++) {
        const float *from = face + grid->origin + plane;
        for (int i = 0; i < area; i++) {
            *cells++ = from[i * grid->pitch];
        }
    }
}
