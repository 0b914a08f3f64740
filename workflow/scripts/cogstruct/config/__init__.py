"""Every option, typed and bounded. config.yaml explains each beside its default."""
