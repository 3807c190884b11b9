"""Our JSON, for models and for answers."""
