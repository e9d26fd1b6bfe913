/* Sorting nodes by a depth-first search. It keeps its own stack, since a chain may be as long as
 * the graph. */
#include "kernels/graph/operators.h"
#include "neocog/network/onnx/reader.h"

typedef enum { UNSEEN, ON_STACK, PLACED } node_state;

typedef struct {
    node_state state;
    int next_input;
    int below; /* on the stack; -1 at its bottom */
} node_visit;

/* Adds to `sorted` the nodes that `root` depends on, and then `root`. Returns a node that lies on a
 * cycle, or NULL. */
static const ncg_node *place(const ncg_node *nodes, int first_output, node_visit *visits, int root,
                             ncg_node **sorted)
{
    visits[root] = (node_visit){.state = ON_STACK, .below = -1};
    for (int top = root; top >= 0;) {
        node_visit *visit = &visits[top];
        if (visit->next_input == nodes[top].input_count) {
            visit->state = PLACED;
            *(*sorted)++ = nodes[top];
            top = visit->below;
            continue;
        }
        int producer = nodes[top].inputs[visit->next_input++] - first_output;
        if (producer < 0 || visits[producer].state == PLACED) {
            continue;
        }
        if (visits[producer].state == ON_STACK) {
            return &nodes[producer];
        }
        visits[producer] = (node_visit){.state = ON_STACK, .below = top};
        top = producer;
    }
    return NULL;
}

neocog_status ncg_onnx_sort_nodes(ncg_onnx_reader *reader, ncg_node *nodes, int count,
                                  int first_output)
{
    ncg_arena scratch = {0};
    node_visit *visits = NCG_TAKE(&scratch, node_visit, (size_t)count);
    const ncg_node *unsorted = ncg_arena_copy(&scratch, nodes, (size_t)count, sizeof *nodes);
    neocog_status status = scratch.failed ? ncg_fail_memory(reader->error) : NEOCOG_OK;
    for (int root = 0; status == NEOCOG_OK && root < count; root++) {
        const ncg_node *cyclic = visits[root].state == UNSEEN
                                     ? place(unsorted, first_output, visits, root, &nodes)
                                     : NULL;
        if (cyclic) {
            status = ncg_onnx_damaged(reader,
                                      "node \"%s\" (%s): it depends on its own output, so the "
                                      "graph has a cycle",
                                      cyclic->name, cyclic->op->name);
        }
    }
    ncg_arena_release(&scratch);
    return status;
}
