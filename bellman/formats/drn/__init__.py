"""Storm's DRN."""
