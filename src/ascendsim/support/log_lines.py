"""The one shape of a log line, whichever process writes it."""


def log_line(device: int, stage: str, text: str) -> str:
    return f"[device {device}] {stage:<8}{text}\n"
