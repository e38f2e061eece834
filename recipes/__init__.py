"""Scripts that rebuild the bundled model. They are not installed."""
