"""The story page, and the read-only JSON API that it stands on."""
