"""The parts of step 2: an article's story, its theme and its list. They read the linker's state, and change none."""
