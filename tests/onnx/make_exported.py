"""Writes the cases in models/ that come from PyTorch's two exporters, with PyTorch's own results and gradients.

From the repository's root: python -m tests.onnx.make_exported
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from tests.onnx.layout import fresh_folder, save_call


class Cnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 10, 3, padding=1)
        self.norm = nn.BatchNorm2d(10, momentum=0.25)
        self.fc = nn.Linear(10, 3)
        for tensor in self.norm.weight, self.norm.bias, self.norm.running_mean, self.norm.running_var:
            nn.init.uniform_(tensor, 0.5, 1.5)

    def forward(self, x: Tensor) -> Tensor:
        x = nn.functional.max_pool2d(self.norm(self.conv(x)).relu(), 2)
        return self.fc(0.5 * x.mean((2, 3)))


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Embedding(8, 4)
        self.norm = nn.LayerNorm(4)
        self.qkv = nn.Linear(4, 12)

    def forward(self, x: Tensor) -> Tensor:
        batch, length, width = x.shape
        x = x + self.positions(torch.arange(length))
        q, k, v = (part.view(batch, length, 2, -1).transpose(1, 2) for part in self.qkv(self.norm(x)).chunk(3, -1))
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return nn.functional.gelu(x + mixed.transpose(1, 2).reshape(batch, length, width))


class Recurrent(nn.Module):
    """PyTorch's gates are in another order than ONNX's, and its GRU is the one with `linear_before_reset`."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2, 3, batch_first=True)
        self.gru = nn.GRU(3, 2, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.gru(self.lstm(x)[0])[0]


class Halving(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        y = x * x
        while bool(y.sum() > 1):
            y = y * x.sigmoid() if bool(y.sum() < 4) else y * 0.5
        return y


class Choice(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cond(x.sum() > 0, lambda x: x.sqrt(), lambda x: x * x, (x,))


def export(model: nn.Module, x: Tensor, path: Path, dynamo: bool, sizes: dict[int, str], folds: bool = True) -> None:
    if not dynamo:
        torch.onnx.export(
            model, (x,), path, dynamo=False, input_names=["x"], dynamic_axes={"x": sizes}, do_constant_folding=folds
        )
        return
    program = torch.onnx.export(model, (x,), dynamo=True, input_names=["x"], dynamic_shapes=(sizes,))
    # The stack traces hold paths of the machine that exported it.
    for node in program.model.graph.all_nodes():
        node.metadata_props.pop("pkg.torch.onnx.stack_trace", None)
    program.save(path, external_data=True)
    if (sidecar := path.with_suffix(".onnx.data")).stat().st_size == 0:
        sidecar.unlink()


def case(
    name: str, model: nn.Module, dynamo: bool, sizes: dict[int, str], calls: list[Tensor], weight: str = ""
) -> None:
    folder = fresh_folder(f"{name}_{'dynamo' if dynamo else 'torchscript'}")
    export(model.eval(), calls[0].detach(), folder / "model.onnx", dynamo, sizes)
    for number, x in enumerate(calls):
        leaves = {"x": x.requires_grad_()} | ({weight: model.get_parameter(weight)} if weight else {})
        y = model(x)
        gradients = torch.autograd.grad(y.sum(), list(leaves.values()))
        named = {name: gradient.numpy() for name, gradient in zip(leaves, gradients, strict=True)}
        save_call(folder, number, [x.detach().numpy()], [y.detach().numpy()], named)


def training_step() -> None:
    """For `onnx::Model`: a step of SGD on the network without its classifier, whose first layer is frozen."""
    net, x = Cnn(), torch.randn(3, 2, 4, 4)
    folder = fresh_folder("trainable")
    export(net.eval(), x, folder / "cnn.onnx", False, {0: "batch"}, folds=False)
    tensors = {"x": x, "logits": net(x).detach()}
    net.fc = nn.Identity()
    net.conv.bias.requires_grad_(False)
    net.train()(x).square().sum().backward()
    torch.optim.SGD(net.parameters(), lr=0.1).step()
    weights = {name: tensor for name, tensor in net.state_dict().items() if tensor.is_floating_point()}
    save_file(tensors | weights, folder / "expected.safetensors")


def main() -> None:
    torch.manual_seed(0)
    for dynamo in True, False:
        case("cnn", Cnn(), dynamo, {0: "batch"}, [torch.randn(2, 2, 4, 4), torch.randn(1, 2, 4, 4)], "fc.weight")
        calls = [torch.randn(2, 3, 4), torch.randn(1, 5, 4)]
        case("attention", Attention(), dynamo, {0: "batch", 1: "length"}, calls, "norm.weight")
    case("recurrent", Recurrent(), False, {0: "batch", 1: "length"}, [torch.randn(1, 3, 2), torch.randn(2, 4, 2)])
    case("loop", torch.jit.script(Halving()), False, {0: "n"}, [torch.tensor([3.0, -1, 2]), torch.tensor([0.5])])
    case("branch", Choice(), True, {0: "n"}, [torch.tensor([4.0, 1]), torch.tensor([-4.0, 1, -2])])
    training_step()


if __name__ == "__main__":
    main()
