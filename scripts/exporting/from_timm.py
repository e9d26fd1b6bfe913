"""A pretrained ImageNet classifier from timm, through PyTorch's exporter."""

from pathlib import Path

import onnx
import timm
import torch


def export(name: str, scratch: Path) -> tuple[onnx.ModelProto, dict[str, str]]:
    print(f"Loading timm/{name} from Hugging Face.")
    network = timm.create_model(name, pretrained=True).eval()
    inputs = timm.data.resolve_model_data_config(network)
    torch.onnx.export(
        network,
        (torch.zeros(2, *inputs["input_size"]),),
        scratch,
        input_names=["pictures"],
        output_names=["logits"],
        dynamic_shapes=({0: "batch"},),
        opset_version=18,
        dynamo=True,
        verbose=False,
    )
    classes = timm.data.ImageNetInfo()
    return onnx.load(scratch), {
        "description": f"timm/{name}, trained on ImageNet (Ross Wightman and others; Apache 2.0)",
        "labels": "\n".join(map(classes.index_to_description, range(classes.num_classes()))),
        "input_mean": ",".join(f"{255 * mean:g}" for mean in inputs["mean"]),
        "input_std": ",".join(f"{255 * std:g}" for std in inputs["std"]),
        "input_channels": "rgb",
        "input_fit": "crop",
        "input_crop": str(inputs["crop_pct"]),
        "input_filter": inputs["interpolation"],
    }
