"""Game records. Each format's module turns text into drafts, and `replay` plays a draft out."""
