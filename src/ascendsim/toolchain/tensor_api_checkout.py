"""Finds the vendor's tensor API in the user's checkout of asc-devkit or ops-tensor."""

from pathlib import Path

from ascendsim.support.cache import cached_folder, content_key
from ascendsim.support.compilers import BuildError

TENSOR_API_VARIABLE = "ASCENDSIM_TENSOR_API"


def tensor_api_folder(checkout: Path) -> Path:
    """A folder to include from. It shows the tensor API alone, since a checkout also has headers that we replace."""
    checkout = checkout.resolve()
    tops = [
        top for top in (checkout, checkout / "include/tensor_api") if (top / "include/tensor_api/tensor.h").is_file()
    ]
    if not tops:
        raise BuildError(f"{checkout} has no tensor API: name a checkout of asc-devkit or ops-tensor")
    links = {
        "tensor_api": tops[0] / "include/tensor_api",
        "include/tensor_api": tops[0] / "include/tensor_api",
        "impl/tensor_api": tops[0] / "impl/tensor_api",
    }
    if (checkout / "include/blaze").is_dir():  # the templates that ops-tensor builds on it
        links["blaze"] = checkout / "include/blaze"

    def link(folder: Path) -> None:
        for name, target in links.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).symlink_to(target)

    return cached_folder("tensor-api", content_key(*map(str, links.values())), link)
