__spec__ = {"shift": "ShiftSpec"}


class ShiftSpec:
    @staticmethod
    def golden(x, *, amount, **kwargs):
        return [2 * x + amount]
