"""The chapter's uneven steps, made whole."""

from dataclasses import replace

import numpy as np

from neocog._plan import Plan, Step


def _is_uneven(step: Step) -> bool:
    convolved = not step.weights.keys().isdisjoint(("a", "c", "d"))
    return convolved and step.windows().stride is None


def is_uneven(plan: Plan) -> bool:
    return any(map(_is_uneven, plan.steps))


def _even(step: Step) -> Step:
    needed, start = step.layer.needed, step.weights["start"].copy()
    stride = (start[needed[-1]] - start[needed[0]]) // (len(needed) - 1)
    start[needed] = start[needed[0]] + stride * np.arange(len(needed))
    return replace(step, weights={**step.weights, "start": start})


def with_whole_strides(plan: Plan) -> Plan:
    """The same cells with each step rounded down: the same arithmetic, but meaningless scores."""
    return replace(plan, steps=[_even(step) if _is_uneven(step) else step for step in plan.steps])
