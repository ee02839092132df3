"""How a scan chooses its rows: filters, samples and shuffles."""
