"""The parts of loadtests/run.py."""


class Failure(Exception):
    """A problem that the user can mend, shown without a traceback."""
