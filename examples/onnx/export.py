"""Downloads the models of these examples from Hugging Face, and exports them with PyTorch.

pip install torch onnx onnxscript timm transformers
python examples/onnx/export.py resnet18 DIR
python examples/onnx/export.py distilgpt2 DIR --prompt "The meaning of life is"
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from safetensors.numpy import save_file
from transformers.convert_slow_tokenizer import bytes_to_unicode

GPT2 = "distilbert/distilgpt2"


def resnet18() -> Any:
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def export_resnet18(folder: Path) -> None:
    """Without `optimize`, batch norm is not folded into the convolutions, and the weights keep their names."""
    sizes = {0: "batch", 2: "height", 3: "width"}
    model = resnet18()
    # The classifier is the last layer, and the example puts its own on the features before that.
    program = torch.onnx.export(
        model, (torch.zeros(2, 3, 224, 224),), input_names=["images"], dynamic_shapes=(sizes,), optimize=False
    )
    (classifier,) = (node for node in program.model.graph if node.op_type == "Gemm")
    classifier.inputs[0].name = "features"
    program.save(folder / "resnet18_trainable.onnx", external_data=True)


class CachedGpt2(torch.nn.Module):
    """From new tokens, and the keys and values of the earlier ones, to the next token's logits and the longer cache."""

    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.GPT2LMHeadModel.from_pretrained(GPT2, attn_implementation="eager")

    def forward(self, tokens: torch.Tensor, past: list[torch.Tensor]) -> list[torch.Tensor]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1).logits[:, -1]
        return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def export_distilgpt2(folder: Path) -> None:
    names = [f"{kind}_{layer}" for layer in range(6) for kind in ("keys", "values")]
    torch.onnx.export(
        CachedGpt2().eval(),
        (torch.zeros(1, 3, dtype=torch.int64), [torch.zeros(1, 12, 5, 64) for _ in names]),
        folder / "distilgpt2.onnx",
        input_names=["tokens", *(f"past_{name}" for name in names)],
        output_names=["logits", *names],
        dynamic_shapes=({1: "new"}, [{2: "past"} for _ in names]),
    )


def save_tokens(folder: Path, prompt: str) -> None:
    """Writes the prompt's ids, and GPT-2's tokens as a vocabulary of Wick's, which has no place for a zero byte."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
    np.save(folder / "prompt.npy", np.array(tokenizer.encode(prompt), dtype=np.int64))
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    fields = [b"characters", b"", *(bytes(byte_of[c] for c in token).replace(b"\0", b"") for token in tokens)]
    save_file({"wick.vocabulary": np.frombuffer(b"\0".join(fields), np.uint8)}, folder / "vocabulary.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=["resnet18", "distilgpt2"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompt", default="The meaning of life is")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.model == "resnet18":
        export_resnet18(arguments.folder)
        return
    if not (arguments.folder / "distilgpt2.onnx").exists():
        export_distilgpt2(arguments.folder)
    save_tokens(arguments.folder, arguments.prompt)


if __name__ == "__main__":
    main()
