"""The vector unit's instructions on tensors in UB."""
