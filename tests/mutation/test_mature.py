"""No fault of the mature batches is dead."""

import pytest
from faults import Fault
from faulty import Trial
from hunting import MATURE, load_batch

FAULTS = [fault for batch in MATURE for fault in load_batch(batch, Fault)]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_fault_differs_from_the_c_runtime_on_its_trigger(fault):
    trial = Trial(fault.trigger)
    assert fault.may_touch({node.op_type for node in trial.graph.node})
    assert fault.is_wrong_on(trial)
