"""Where the linker keeps its state: the rows, the store, their copy in the log, and migrations."""
