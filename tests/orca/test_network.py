from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from genofold.contacts.targets import View
from genofold.errors import InputError
from genofold.hardware import limited_threads
from genofold.orca.convolution import aligned, with_matrix_gradients
from genofold.orca.fused import FusedEncoder, fuse
from genofold.orca.geometry import Geometry
from genofold.orca.kernels import Direct, Spectral
from genofold.orca.layers import Layer
from genofold.orca.network import Blueprint, Network

SMALL = Geometry((4, 5), (48, 56, 8), 9, 8, (3, 2), (20, 20, 40), 8, 4, 3, (1, 2), (1, 2))


def bases(batch, length):
    codes = torch.randint(4, (batch, length), generator=torch.Generator().manual_seed(length))
    codes[:, length // 3 : length // 2] = codes[0, :3] = 4
    return codes.byte()


def count(module):
    return sum(weight.numel() for weight in module.parameters())


def test_the_default_is_the_papers_network():
    with torch.device("meta"):
        network = Network(Blueprint())
    pyramids = [network.cascade(stage).pyramid for stage in (2, 3)]
    counts = [count(part) for part in (network.encoder(1), network.local, *pyramids)]
    assert counts == [3_338_880, 1_430_549, 5_912_320, 3_547_392]
    assert [Geometry().span(stage) for stage in (1, 2, 3)] == [10**6, 32 * 10**6, 256 * 10**6]


@pytest.mark.parametrize(
    "change",
    [
        {"map_size": 51},
        {"kernel_size": 4},
        {"pools": (4, 0, 5, 5, 5, 2)},
        {"channels": (8, 8)},
        {"resolutions": (3_000, 4_000, 32_000)},
        {"levels": (12, 4)},
        {"local_dilations": ()},
    ],
)
def test_impossible_geometries_are_refused(change):
    with pytest.raises(InputError, match="impossible geometry"):
        replace(Geometry(), **change)


@pytest.mark.parametrize("kernel", [Direct, Spectral])
@given(taps=st.integers(1, 17), extra=st.integers(0, 90))
def test_kernels_equal_a_convolution(kernel, taps, extra):
    torch.manual_seed(taps)
    weight, bias, x = torch.randn(5, 3, taps), torch.randn(5), torch.randn(taps + extra, 3)
    found = kernel(weight.double(), bias.double())(x)
    torch.testing.assert_close(found, F.conv1d(x.T, weight, bias).T, atol=1e-4, rtol=0)


@pytest.mark.parametrize("cpu_kernels", [True, False])
@pytest.mark.parametrize("bins", [1, 7, 33, 300])
@pytest.mark.parametrize("kernel_size", [3, 9])
def test_the_fused_encoder_is_exact_at_ends_seams_and_n(
    random_network, monkeypatch, cpu_kernels, bins, kernel_size
):
    for name, value in {"_CPU_VALUES": 9000, "_GPU_VALUES": 9000, "_BINS_FOR_A_TASK": 70}.items():
        monkeypatch.setattr(f"genofold.orca.fused.{name}", value)
    geometry = replace(SMALL, kernel_size=kernel_size)
    encoder, codes = (
        random_network(Blueprint(geometry, stages=(1,))).encoder(1),
        bases(2, 20 * bins),
    )
    wanted = encoder(codes).detach()
    with limited_threads(2):
        found = FusedEncoder(encoder, cpu_kernels)(codes)
        assert torch.get_num_threads() == 2
    torch.testing.assert_close(found, wanted, atol=1e-4 * wanted.abs().max(), rtol=0)


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_the_fused_network_equals_the_layered_one(random_network, stage):
    network = random_network(Blueprint(SMALL, cell_types=("a", "b")))
    levels, codes = len(SMALL.bin_sizes(stage)), bases(2, SMALL.span(stage))
    series = [SMALL.views(stage, [offset] * (levels - 1)) for offset in (1, 4)]
    backgrounds = torch.rand(2, levels, 2, 8, 8)
    wanted, found = (
        torch.stack(
            net.zoom(stage, net.features(stage, net.encoder(stage)(codes)), series, backgrounds)
        )
        for net in (network, fuse(network, stage, torch.device("cpu")))
    )
    assert wanted.shape == (levels, 2, 2, 8, 8)
    torch.testing.assert_close(found, wanted.detach(), atol=1e-3 * wanted.std().item(), rtol=0)
    torch.testing.assert_close(found, found.transpose(-1, -2))


def test_horizontal_checkpointing_gives_the_same_outputs_and_gradients(random_network):
    encoder = random_network(Blueprint(SMALL, stages=(1,))).encoder(1).double()
    codes, results = bases(2, 20 * 130), []
    for output in (encoder(codes), encoder.blockwise(codes, 17)):
        results.append([output, *torch.autograd.grad(output.sin().sum(), [*encoder.parameters()])])
    torch.testing.assert_close(*results)
    with pytest.raises(RuntimeError, match="frozen statistics"):
        encoder.train().blockwise(codes)


def test_horizontal_checkpointing_keeps_only_the_bases(random_network):
    encoder = random_network(Blueprint(SMALL, stages=(1,))).encoder(1)

    def saved_bytes(function, bins):
        saved = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
            function(bases(1, 20 * bins))
        storages = {t.untyped_storage().data_ptr(): t.untyped_storage().nbytes() for t in saved}
        return sum(storages.values())

    assert saved_bytes(encoder.blockwise, 2000) <= 20 * 2000 < saved_bytes(encoder, 20)


def test_zooming_follows_the_published_offsets():
    views = Geometry().zoom(2, 11_234_567)
    assert views[1] == View(3_200_000, 64_000, 250)
    assert all(view.start <= 11_234_567 < view.end for view in views)
    assert Geometry().zoom(2, 32_000_000)[-1].end == 32_000_000
    assert Geometry().zoom(3, 150_000_000, limit=150_400_000)[-1].end <= 150_400_000


@pytest.mark.parametrize(
    ("way", "shape", "kernel", "dilation"),
    [
        (aligned, (2, 13, 9, 7), (3, 3), 2),
        (aligned, (2, 8, 1, 30), (1, 9), 1),
        (with_matrix_gradients, (2, 64, 1, 9001), (1, 9), 1),
        (with_matrix_gradients, (1, 5, 1, 3), (1, 9), 1),
    ],
)
def test_other_ways_to_convolve_give_the_same_values_and_gradients(way, shape, kernel, dilation):
    conv = Layer(shape[1], 6, kernel, dilation).conv.double()
    x = torch.randn(shape, dtype=torch.float64, requires_grad=True)
    with limited_threads(2):
        outputs = way(conv, x), conv(x)
        gradients = [
            torch.autograd.grad(y.square().sum(), [x, *conv.parameters()]) for y in outputs
        ]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*gradients)
