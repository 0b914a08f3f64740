"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that cannot give a right result. Each problem names its place and its remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
