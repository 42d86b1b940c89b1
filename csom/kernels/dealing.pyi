from typing import final

@final
class Deal:
    def __new__(cls, n_rows: int, n_threads: int, cancelled: bytearray) -> Deal: ...
