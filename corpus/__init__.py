"""The document schema, archive and table formats, and the manifest."""
