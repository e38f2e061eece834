"""How a request is turned down."""


class ApiError(Exception):
    """Answered as JSON: a stable `error` code, a `message` that names the cause, and any `details`."""

    def __init__(self, status: int, code: str, message: str, **details: int) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": code, "message": message, **details}
