"""aclnn: executors, operator packages, L0 operators and the built-in operators."""
