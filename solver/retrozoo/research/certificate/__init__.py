"""A winner's whole strategy as a text file, which a sceptic can check without any table."""
