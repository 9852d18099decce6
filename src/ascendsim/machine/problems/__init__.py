"""The types of problem, by subject. Each holds facts only; report/wording/ has a file of the same name."""
