import pytest

import ascendsim
from ascendsim import acl


@pytest.fixture
def machine(request):
    """Parametrize it indirectly to choose the chip."""
    with ascendsim.Machine(soc=getattr(request, "param", None)) as fresh:
        assert acl.rt.set_device(0) == 0
        yield fresh
