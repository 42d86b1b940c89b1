"""A one-line progress report on standard output."""

import time


class Progress:
    """Reports how many of `total` steps are done, at most ten times a second."""

    def __init__(self, total: int, enabled: bool = True) -> None:
        self.total = total
        self.enabled = enabled
        self._started = self._shown = time.monotonic()
        if enabled:
            self._show(0, "?")

    def __call__(self, done: int) -> None:
        if not self.enabled:
            return
        now = time.monotonic()
        if done == self.total or (done and now - self._shown >= 0.1):
            self._shown = now
            seconds = round((now - self._started) * (self.total - done) / max(done, 1))
            minutes, seconds = divmod(seconds, 60)
            self._show(done, f"{minutes // 60}:{minutes % 60:02}:{seconds:02}")

    def _show(self, done: int, left: str) -> None:
        count = f"{done:{len(str(self.total))}} / {self.total}"
        percent = 100 * done // max(self.total, 1)
        print(f"\r [ {count} ] {percent:3}% - {left} left ", end="", flush=True)
