"""Lightning modules, data modules, metrics and callbacks."""
