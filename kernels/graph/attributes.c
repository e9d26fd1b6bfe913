/* Reading a node's attributes and constant inputs. */
#include <string.h>

#include "kernels/graph/call.h"
#include "kernels/graph/passes/passes.h"

const ncg_attribute *ncg_attribute_of(const ncg_call *call, const char *name)
{
    for (int i = 0; i < call->node->attribute_count; i++) {
        if (strcmp(call->node->attributes[i].name, name) == 0) {
            return &call->node->attributes[i];
        }
    }
    return NULL;
}

static double number_at(const ncg_attribute *attribute, int index)
{
    return attribute->floats ? attribute->floats[index] : (double)attribute->integers[index];
}

double ncg_number_of(const ncg_call *call, const char *name, double otherwise)
{
    const ncg_attribute *attribute = ncg_attribute_of(call, name);
    return attribute && attribute->count > 0 ? number_at(attribute, 0) : otherwise;
}

neocog_status ncg_choice_of(ncg_call *call, const char *name, const char *const *choices,
                            int *choice)
{
    const ncg_attribute *attribute = ncg_attribute_of(call, name);
    const char *text =
        attribute && attribute->text && *attribute->text ? attribute->text : *choices;
    for (*choice = 0; choices[*choice]; ++*choice) {
        if (strcmp(text, choices[*choice]) == 0) {
            return NEOCOG_OK;
        }
    }
    return ncg_refuse(call, "its %s cannot be \"%.60s\"", name, text);
}

neocog_status ncg_need_constant(ncg_call *call, ncg_tensor *input, const char *what)
{
    if (!input->known) {
        return ncg_unsupported(call, "its %s must not depend on the network's input", what);
    }
    return ncg_evaluate(call->schedule, &input, 1, call->error);
}

neocog_status ncg_numbers_of(ncg_call *call, const char *name, int input, ncg_numbers *numbers)
{
    ncg_tensor *tensor = input == NCG_ABSENT ? NULL : call->inputs[input];
    const ncg_attribute *attribute = ncg_attribute_of(call, name);
    *numbers = (ncg_numbers){0};
    if (tensor) {
        NCG_TRY(ncg_need_constant(call, tensor, name));
    }
    int count = tensor ? ncg_tensor_size(tensor) : attribute ? attribute->count : 0;
    if (count > (int)NCG_COUNT(numbers->at)) {
        return ncg_fail(call->error, NEOCOG_ERROR_LIMIT,
                        "its %s has %d numbers, too many for the limit of %d axes", name, count,
                        NCG_MAX_RANK);
    }
    for (int i = 0; i < count; i++) {
        numbers->at[i] =
            tensor ? ncg_element(tensor->type, tensor->values, i) : number_at(attribute, i);
        if (isnan(numbers->at[i])) {
            return ncg_refuse(call, "its %s holds NaN", name);
        }
    }
    numbers->count = count;
    return NEOCOG_OK;
}

neocog_status ncg_floats_of(ncg_call *call, int input, const char *what, int count, float otherwise,
                            float **floats)
{
    ncg_tensor *tensor = input == NCG_ABSENT ? NULL : call->inputs[input];
    if (tensor) {
        NCG_TRY(ncg_need_constant(call, tensor, what));
        if (ncg_tensor_size(tensor) != count) {
            return ncg_refuse(call, "its %s has the shape %s, where %d numbers belong", what,
                              ncg_shape_spell(&tensor->shape).text, count);
        }
    }
    void *values;
    NCG_TRY(ncg_constant_memory(call->schedule, count, sizeof(float), &values, call->error));
    *floats = values;
    for (int i = 0; i < count; i++) {
        (*floats)[i] = tensor ? (float)ncg_element(tensor->type, tensor->values, i) : otherwise;
    }
    return NEOCOG_OK;
}

neocog_status ncg_axis_from(ncg_call *call, double given, int rank, int *axis)
{
    if (!(given >= -rank && given <= rank - 1)) {
        return ncg_refuse(call, "it names axis %g of an array with %d axes", given, rank);
    }
    *axis = (int)given < 0 ? (int)given + rank : (int)given;
    return NEOCOG_OK;
}

neocog_status ncg_axes_of(ncg_call *call, int input, int rank, int otherwise, ncg_axes *axes)
{
    ncg_numbers given;
    NCG_TRY(ncg_numbers_of(call, "axes", input, &given));
    *axes = (ncg_axes){0};
    for (int i = 0; i < (given.count > 0 ? given.count : otherwise); i++) {
        int axis;
        NCG_TRY(ncg_axis_from(call, given.count > 0 ? given.at[i] : i, rank, &axis));
        if (axes->named[axis]) {
            return ncg_refuse(call, "it names axis %d twice", axis);
        }
        axes->named[axis] = true;
        axes->at[axes->count++] = axis;
    }
    return NEOCOG_OK;
}
