"""The exceptions that are neither a TypeError nor a ValueError."""


class Error(RuntimeError):
    """A device, its driver or the compiler could not do what was asked."""


class BuildError(Error):
    """A crate could not be built. The text has the compiler's messages."""


class KernelFault(Error):
    """The emulator stopped a kernel, for a bad address or for what checking found."""


class KernelPanic(Error):
    """A kernel panicked. What it had still to write is unwritten."""

    def __init__(self, text: str, kernel: str, file: str, line: int) -> None:
        super().__init__(text, kernel, file, line)
        self.kernel = kernel
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return str(self.args[0])
