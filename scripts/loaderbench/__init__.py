"""Which data loader, format and settings to use for your data, storage and accelerator."""
