"""A device named "standin", which computes on the processor and is as strict as a GPU.

Importing it registers the device for the whole process, so only a process of its own may.
`COPIES` counts what crosses between host and device, and `OPERATORS` what has run on it.
"""

import re
from collections import Counter
from pathlib import Path

import torch
import torchgen
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing

NAME = "standin"
COPIES, OPERATORS = Counter(), set()
aten = torch.ops.aten
# Each of these needs a number from the device before Python can go on.
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten._unique2}
INDEXING = {aten.index, aten.index_put_}


class Module(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


backend_registration._setup_privateuseone_for_python_backend(NAME, Module())
torch.autograd.set_multithreading_enabled(False)


def mapped(function, given):
    """Applied to each tensor in an operator's arguments or results."""
    if isinstance(given, list | tuple):
        return type(given)([mapped(function, each) for each in given])
    return function(given) if isinstance(given, torch.Tensor) else given


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, real):
        assert real.dtype != torch.float64, "MPS has no float64"
        layout = {"strides": real.stride(), "storage_offset": real.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, real.shape, dtype=real.dtype, device=f"{NAME}:0", **layout
        )
        self.real_tensor = real
        return self

    def __repr__(self):
        return f"OnDevice({self.real_tensor})"

    def __tensor_flatten__(self):
        return ["real_tensor"], None

    @staticmethod
    def __tensor_unflatten__(inner, *_):
        return OnDevice(inner["real_tensor"])

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, force=False):
        assert force, "A tensor on a device has no array."
        return self.detach().cpu().numpy()

    @classmethod
    def __torch_dispatch__(cls, operator, types, arguments=(), keywords=None):
        keywords, kind, given = keywords or {}, operator.overloadpacket, []
        OPERATORS.add(operator)
        assert kind is not aten.index_copy_, "On MPS, it takes the store's size times the index's."

        def unwrapped(tensor):
            given.append(tensor)
            return getattr(tensor, "real_tensor", tensor)

        real = mapped(unwrapped, arguments)
        named = {name: mapped(unwrapped, each) for name, each in keywords.items()}
        if any(each.is_cpu and each.ndim for each in given):
            assert kind is aten.copy_, f"{operator} mixes the host's tensors with the device's."
            COPIES["down" if arguments[0].is_cpu else "up"] += 1
        leaves = str(keywords.get("device")) == "cpu"
        by_mask = kind in INDEXING and any(each.dtype == torch.bool for each in given[1:])
        COPIES["down"] += leaves or by_mask or kind in WAITING
        result = operator(*real, **named | ({"device": "cpu"} if "device" in named else {}))
        if leaves:
            return result
        if "out" in keywords:  # It may have been resized.
            keywords["out"].data = OnDevice(result)
            keywords["out"].real_tensor = result
            return keywords["out"]
        if operator.is_view:
            return return_and_correct_aliasing(
                operator, arguments, keywords, mapped(OnDevice, result)
            )
        return arguments[0] if result is real[0] else mapped(OnDevice, result)


def copy_up(source, target, non_blocking=False):
    COPIES["up"] += 1
    getattr(target, "real_tensor", target).copy_(getattr(source, "real_tensor", source))
    return target


LIBRARY = torch.library.Library("aten", "IMPL")
LIBRARY.impl("_copy_from", copy_up, "PrivateUse1")
for factory in (aten.empty.memory_format, aten.empty_strided.default):
    LIBRARY.impl(
        factory,
        lambda *given, factory=factory, **named: OnDevice(
            factory(*given, **named | {"device": "cpu"})
        ),
        "PrivateUse1",
    )


def lacking_on(backend):
    """The operators used so far for which torch's own table has no kernel on MPS or CUDA."""
    table = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    blocks = re.sub("#.*", "", table.read_text()).split("- func: ")[1:]
    entries = {block.partition("(")[0]: block for block in blocks}

    def exists(name):
        entry = entries.get(name, "")
        if delegate := re.search(r"structured_delegate: (\S+)", entry):
            return exists(delegate[1])
        keys = rf"^    [\w, ]*\b({backend}|Composite\w+)\b[\w, ]*:"
        is_generic = backend == "CUDA" and "ufunc_inner_loop" in entry
        return "dispatch:" not in entry or is_generic or re.search(keys, entry, re.MULTILINE)

    return sorted(
        name for each in OPERATORS if not exists(name := each.name().removeprefix("aten::"))
    )
